#include "tui/screen/keymap.h"

#include "tui/screen/dialogs/actions.h"
#include "tui/screen/dialogs/picker.h"
#include "tui/screen/dialogs/plan.h"
#include "tui/screen/dialogs/quit.h"
#include "tui/screen/dialogs/rollback.h"
#include "tui/screen/panes/dashboard.h"
#include "tui/screen/panes/diff_view.h"
#include "tui/screen/panes/help.h"
#include "tui/screen/panes/logs.h"
#include "tui/screen/panes/nodes.h"
#include "tui/screen/panes/replay_bar.h"
#include "tui/screen/panes/timeline_view.h"
#include "tui/screen/task.h"

static void on_move(struct screen *screen, int move)
{
    if (screen->top->scroll)
        scroll_move(screen->top->scroll, (enum move)move);
}

static void on_next(struct screen *screen, int step)
{
    if (screen->top->type->next)
        screen->top->type->next(screen->top, step);
}

static void on_accept(struct screen *screen, int unused)
{
    (void)unused;
    if (screen->top->type->accept)
        screen->top->type->accept(screen->top);
}

static void on_back(struct screen *screen, int unused)
{
    (void)unused;
    if (screen->top->type->back)
        screen->top->type->back(screen->top);
    else
        screen_close(screen->top);
}

#define ANY (~0U)
#define MAIN SCOPE_DASHBOARD
#define FULL (SCOPE_DASHBOARD | SCOPE_VIEWS)
#define ASKING (SCOPE_QUESTION | SCOPE_WAITING)
#define CHOOSING (SCOPE_PICKER | SCOPE_FORM | SCOPE_REVISIONS)
#define SAFE KEYF_HARMLESS
#define ACT (KEYF_WORKLOAD | KEYF_ACTION | KEYF_WRITES)
#define RARE (ACT | KEYF_RARE)

/* clang-format off */
static const struct binding bindings[] = {
    /* keys, scope, label, hint, rank, help, run, argument, flags */
    { { 'p' }, MAIN, "p", "pause",     2, "pause or resume",               actions_pause,     ACTION_PAUSE,     ACT },
    { { 'a' }, MAIN, "a", "abort",     1, "abort to the stable revision",  actions_plan,      ACTION_ABORT,     ACT },
    { { 'u' }, MAIN, "u", "rollback",  2, "roll back to a revision",       rollback_open,     ACTION_ROLLBACK,  ACT },
    { { 's' }, MAIN, "s", "scale",     3, "scale",                         actions_scale,     ACTION_SCALE,     ACT },
    { { 'r' }, MAIN, "r", "restart",   7, "restart the pods",              actions_plan,      ACTION_RESTART,   ACT },
    { { 'i' }, MAIN, "i", "image",     7, "set an image",                  actions_set_image, ACTION_SET_IMAGE, ACT },
    { { 'P' }, MAIN, "P", "promote",   2, "promote to the next step",      actions_plan,      ACTION_PROMOTE,   RARE },
    { { 'F' }, MAIN, "F", "full",      8, "promote fully, skipping steps", actions_promote_fully, ACTION_PROMOTE, RARE },
    { { 'R' }, MAIN, "R", "retry",     6, "retry an aborted rollout",      actions_plan,      ACTION_RETRY,     RARE },
    { { 'H' }, MAIN, "H", "hold",      8, "hold an old set's scale-down",  actions_hold,      ACTION_HOLD,      RARE },
    { { 'o' }, FULL, "o", "operation", 1, "show a running operation",      plan_reopen,       0, KEYF_TASK },

    { { 'd' }, MAIN, "d", "diff",      3, "diff two revisions",            diff_view_open,     0, KEYF_WORKLOAD },
    { { 'l' }, MAIN, "l", "logs",      3, "logs of the selected pod",      logs_open,          0, KEYF_WORKLOAD },
    { { 't' }, MAIN, "t", "timeline",  4, "timeline",                      timeline_view_open, 0, KEYF_WORKLOAD },
    { { 'N' }, MAIN, "N", "nodes",     9, "nodes, and their evacuation",   nodes_open,         0, 0 },
    { { '/' }, MAIN, "/", "filter",    2, "filter the list",               dashboard_filter,   0, SAFE },
    { { 'n' }, MAIN, "n", "namespace", 9, "switch namespace",              picker_namespaces,  0, 0 },
    { { 'c' }, MAIN, "c", "context",   9, "switch context",                picker_contexts,    0, 0 },

    { { 'c', INPUT_TAB }, SCOPE_LOGS, "c", "container",    1, "next container",          logs_container, 0, 0 },
    { { 'p' },            SCOPE_LOGS, "p", "previous run", 1, "previous or current run", logs_previous,  0, 0 },
    { { 'n' },            SCOPE_LOGS, "n", "next pod",     2, "next pod",                logs_next_pod,  0, 0 },
    { { 'f' },            SCOPE_LOGS, "f", "follow",       2, "follow the end",          on_move, MOVE_LAST, SAFE },

    { { 'c' }, SCOPE_NODES, "c", "cordon",   1, "cordon or uncordon the node",      nodes_cordon,   0,     KEYF_WRITES },
    { { 'e' }, SCOPE_NODES, "e", "evacuate", 1, "cordon it, and move its pods off", nodes_evacuate, false, KEYF_WRITES },
    { { 'E' }, SCOPE_NODES, "E", "force",    3, "also bare and emptyDir pods",      nodes_evacuate, true,  KEYF_WRITES },

    { { ' ' },         FULL, "Space", NULL, 0, "play or pause the recording", replay_bar_toggle, 0, KEYF_REPLAY },
    { { '+', '=' },    FULL, "+ -",   NULL, 0, "play faster, slower",         replay_bar_speed,  1, KEYF_REPLAY },
    { { '-' },         FULL, NULL,    NULL, 0, NULL,                          replay_bar_speed, -1, KEYF_REPLAY },
    { { ',' },         FULL, ", .",   NULL, 0, "previous, next change",       replay_bar_step,  -1, KEYF_REPLAY | SAFE },
    { { '.' },         FULL, NULL,    NULL, 0, NULL,                          replay_bar_step,   1, KEYF_REPLAY | SAFE },
    { { INPUT_LEFT },  FULL, "← →",   NULL, 0, "seek back, forward",          replay_bar_seek,  -5, KEYF_REPLAY | SAFE },
    { { INPUT_RIGHT }, FULL, NULL,    NULL, 0, NULL,                          replay_bar_seek,   5, KEYF_REPLAY | SAFE },
    { { '[' },         FULL, "[ ]",   NULL, 0, "seek to the start, the end",  replay_bar_seek, -100, KEYF_REPLAY },
    { { ']' },         FULL, NULL,    NULL, 0, NULL,                          replay_bar_seek,  100, KEYF_REPLAY },

    { { 'y' },               SCOPE_QUESTION, "y",   "confirm", 0, NULL, plan_confirm, 0, 0 },
    { { 'y' },               SCOPE_QUIT,     "y",   "quit",    0, NULL, quit_now,     0, 0 },
    { { 'n', INPUT_ESCAPE }, ASKING | SCOPE_QUIT, "n", "cancel", 0, NULL, on_back,    0, SAFE },
    { { 'x' },               SCOPE_PROGRESS, "x",   "stop",    0, NULL, plan_stop,    0, 0 },
    { { INPUT_ESCAPE },      SCOPE_PROGRESS, "Esc", "hide",    0, NULL, on_back,      0, SAFE },
    { { INPUT_ESCAPE, INPUT_ENTER }, SCOPE_RESULT, "Esc", "close", 0, NULL, on_back,  0, SAFE },

    { { INPUT_UP, 'k' },   SCOPE_DIFF | SCOPE_REVISIONS, "↑↓", "revision", 1, NULL, on_move, MOVE_UP, SAFE },
    { { INPUT_UP },        SCOPE_PICKER | SCOPE_CHOICES, "↑↓", "choose",   1, NULL, on_move, MOVE_UP, SAFE },
    { { INPUT_UP, 'k' },   ANY, "↑↓ j k",    NULL, 0, "move, as does the mouse", on_move, MOVE_UP,        SAFE },
    { { INPUT_DOWN, 'j' }, ANY, NULL,        NULL, 0, NULL,                      on_move, MOVE_DOWN,      SAFE },
    { { INPUT_PAGE_UP },   ANY, "PgUp PgDn", NULL, 0, "move by a page",          on_move, MOVE_PAGE_UP,   SAFE },
    { { INPUT_PAGE_DOWN }, ANY, NULL,        NULL, 0, NULL,                      on_move, MOVE_PAGE_DOWN, SAFE },
    { { 'g', INPUT_HOME }, ANY, "g G",       NULL, 0, "first, last",             on_move, MOVE_FIRST,     SAFE },
    { { 'G', INPUT_END },  ANY, NULL,        NULL, 0, NULL,                      on_move, MOVE_LAST,      SAFE },

    { { INPUT_TAB },      MAIN,            "Tab", "pane",    6, "next pane",               on_next,  1, SAFE },
    { { INPUT_TAB },      SCOPE_NODES,     "Tab", "pane",    4, "next pane",               on_next,  1, SAFE },
    { { INPUT_TAB },      SCOPE_DIFF,      "Tab", "from/to", 1, "from, to or the changes", on_next,  1, SAFE },
    { { INPUT_TAB },      SCOPE_REVISIONS, "Tab", "changes", 2, NULL,                      on_next,  1, SAFE },
    { { INPUT_TAB },      SCOPE_FORM,      NULL,  NULL,      0, NULL,                      on_next,  1, SAFE },
    { { INPUT_BACK_TAB }, ANY,             NULL,  NULL,      0, NULL,                      on_next, -1, SAFE },

    { { INPUT_ENTER },  MAIN,                         "Enter", "zoom",   8, "zoom the pane", on_accept, 0, SAFE },
    { { INPUT_ENTER },  SCOPE_FILTER,                 "Enter", "keep",   0, NULL, on_accept, 0, SAFE },
    { { INPUT_ENTER },  SCOPE_PICKER,                 "Enter", "switch", 0, NULL, on_accept, 0, SAFE },
    { { INPUT_ENTER },  SCOPE_FORM | SCOPE_REVISIONS, "Enter", "review", 0, NULL, on_accept, 0, SAFE },
    { { INPUT_ESCAPE }, MAIN,                         "Esc",   NULL,     0, "unzoom, or clear the filter", on_back, 0, SAFE },
    { { INPUT_ESCAPE }, SCOPE_FILTER,                 "Esc",   "clear",  0, NULL,   on_back, 0, SAFE },
    { { INPUT_ESCAPE }, CHOOSING,                     "Esc",   "cancel", 0, NULL,   on_back, 0, SAFE },
    { { 'n' },          SCOPE_REVISIONS,              NULL,    NULL,     0, NULL,   on_back, 0, SAFE },
    { { INPUT_ESCAPE }, SCOPE_VIEWS,                  "Esc",   "back",   0, "back", on_back, 0, SAFE },
    { { INPUT_ESCAPE, '?' }, SCOPE_HELP,              "Esc",   "back",   0, NULL,   on_back, 0, SAFE },

    { { '?' },               FULL,              "?",  "help", 0, "this help", help_open, 0, 0 },
    { { 'q', INPUT_CTRL_C }, FULL | SCOPE_HELP, "q",  "quit", 0, "quit",      quit_ask,  0, 0 },
    { { INPUT_CTRL_C },      SCOPE_QUIT,        NULL, NULL,   0, NULL,        quit_now,  0, 0 },
    { { 'q', INPUT_CTRL_C }, ANY & ~SCOPE_QUIT, NULL, NULL,   0, NULL,        quit_ask,  0, 0 },
};
/* clang-format on */

const struct binding *keymap_next(const struct screen *screen, unsigned scope,
                                  const struct binding *previous)
{
    const struct binding *end = bindings + COUNT(bindings);
    for (const struct binding *at = previous ? previous + 1 : bindings; at < end; at++)
        if (at->scope & scope && (!(at->flags & KEYF_REPLAY) || replay_bar_shown(screen)))
            return at;
    return NULL;
}

const struct binding *keymap_find(const struct screen *screen, int key)
{
    const struct binding *binding = NULL;
    while (key && (binding = keymap_next(screen, screen->top->scope, binding)))
        if (binding->keys[0] == key || binding->keys[1] == key)
            return binding;
    return NULL;
}

bool keymap_available(const struct screen *screen, const struct binding *binding, struct error *why)
{
    const struct row *row = screen_selection(screen);
    bool preview = binding->flags & KEYF_ACTION && session_replay(screen->session);
    if (binding->flags & KEYF_WRITES && session_read_only(screen->session) && !preview)
        return error_set(why, ERR_FAILED, "This session is read-only: nothing can be changed");
    if (binding->flags & KEYF_WORKLOAD && !row)
        return error_set(why, ERR_FAILED, "No workload is selected");
    if (binding->flags & KEYF_TASK && !task_hidden(screen))
        return error_set(why, ERR_FAILED, "No operation is running");
    return !(binding->flags & KEYF_ACTION) || !row || row->kind->procedure[binding->argument] ||
           kind_supports(row->kind, (enum action)binding->argument, why);
}

const char *keymap_hint(const struct screen *screen, const struct binding *binding)
{
    if (binding->flags & KEYF_TASK && !task_hidden(screen))
        return NULL;
    if (binding->run == actions_pause && dashboard_paused(screen->dashboard))
        return "resume";
    if (binding->run == nodes_cordon && nodes_cordoned(screen))
        return "uncordon";
    return binding->hint;
}
