#include "tui/screen/dialogs/picker.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "tui/screen/dialogs/dialog.h"
#include "tui/screen/fleet/grid_view.h"
#include "tui/screen/keymap.h"
#include "tui/screen/panes/dashboard.h"
#include "tui/screen/panes/pane.h"

/* No namespace can have this name, since it holds a space. */
#define ALL_NAMESPACES "all namespaces"
enum { LEAST_ROWS = 8 };

struct picker {
    struct layer layer;
    bool namespaces;
    char **contexts;
    size_t context_count;
    const char *marked[FLEET_MOST]; /* in the order of the grid's columns */
    size_t marked_count;
    struct editor editor;
    char *typed;        /* the text that the place belongs to */
    struct place place; /* its uid is the name under the cursor */
};

struct names {
    const char **items;
    size_t count;
    const char *unlisted; /* the typed name, if it is offered though it is not known */
};

static int compare_names(const void *left, const void *right)
{
    return text_compare(*(const char *const *)left, *(const char *const *)right);
}

static void offer(struct arena *arena, struct names *names, const char *name, const char *typed)
{
    if (text_contains(name, typed))
        *ARENA_PUSH(arena, names->items, names->count) = name;
}

static bool is_offered(const struct names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (text_is(names->items[i], name))
            return true;
    return false;
}

/* Any namespace can be typed, because many may use one without the right to list them. */
static struct names gather(const struct picker *picker, struct arena *arena)
{
    const char *typed = picker->editor.text;
    struct names names = { 0 };
    for (size_t i = 0; i < picker->context_count; i++)
        offer(arena, &names, picker->contexts[i], typed);
    if (!picker->namespaces)
        return names;
    offer(arena, &names, ALL_NAMESPACES, typed);
    size_t fixed = names.count;
    const struct store *store = session_store(picker->layer.screen->session);
    for (const struct object *at = store_first(store, RES_NAMESPACES); at; at = at->next)
        offer(arena, &names, at->name, typed);
    if (names.count > fixed)
        qsort(names.items + fixed, names.count - fixed, sizeof *names.items, compare_names);
    bool valid = *typed && !typed[strspn(typed, "abcdefghijklmnopqrstuvwxyz0123456789-")];
    if (valid && !is_offered(&names, typed)) {
        offer(arena, &names, typed, typed);
        names.unlisted = typed;
    }
    return names;
}

static const char *current_name(const struct picker *picker)
{
    const struct session *session = picker->layer.screen->session;
    return picker->namespaces ? text_or(session_namespace(session), ALL_NAMESPACES)
                              : session_context(session);
}

/* Until it is moved, the cursor is on the name that was typed in full, else the one in use. */
static void aim(struct picker *picker, const struct names *names)
{
    const char *typed = picker->editor.text;
    if (!text_is(picker->typed, typed)) {
        xreplace(&picker->typed, typed);
        xreplace(&picker->place.uid, NULL);
    }
    struct scroll *scroll = &picker->place.scroll;
    if (picker->place.uid || scroll->moved)
        return;
    scroll->cursor = 0;
    for (size_t i = 0; i < names->count; i++)
        if (names->items[i] != names->unlisted &&
            text_is(names->items[i], text_or(typed, current_name(picker))))
            scroll->cursor = (int)i;
}

static size_t place_among_marked(const struct picker *picker, const char *name)
{
    size_t at = 0;
    while (at < picker->marked_count && !text_is(picker->marked[at], name))
        at++;
    return at;
}

static const char *remark(const struct picker *picker, const struct names *names)
{
    const struct store *store = session_store(picker->layer.screen->session);
    if (picker->namespaces && !store_loaded(store, RES_NAMESPACES))
        return store_pending(store, RES_NAMESPACES) ? "Listing namespaces…"
                                                    : "Cannot list namespaces. Type a name.";
    return names->count ? "" : "Nothing matches.";
}

static void draw(struct layer *layer, struct frame *frame, struct rect body)
{
    static const struct column columns[] = { { "", .least = 20, .flags = COLUMN_TAIL },
                                             { "", .rank = 1 } };
    struct picker *picker = (struct picker *)layer;
    struct names names = gather(picker, frame->arena);
    aim(picker, &names);
    int width = DIALOG_NARROW;
    for (size_t i = 0; i < picker->context_count; i++)
        width = MAX(width, text_width(picker->contexts[i]) + 10);
    struct dialog dialog =
        dialog_draw(layer, frame, body, picker->namespaces ? "Namespace" : "Context",
                    dialog_width(body, width), MAX(LEAST_ROWS, body.h / 2) + 2);
    editor_draw(&picker->editor, frame, pen_at(frame->canvas, dialog.inside, 0), "type to filter");
    struct pen pen = pen_at(frame->canvas, rect_take_top(&dialog.inside, 2), 1);
    pen_text(&pen, PAINT_WARNING, remark(picker, &names));
    if (picker->marked_count)
        pen_right(&pen, PAINT_FOCUS,
                  frame_printf(frame, "Enter shows the %zu marked", picker->marked_count));

    struct pane pane = {
        frame, NULL, &picker->place, rect_inset(dialog.inside, -3, -1), true, false
    };
    struct table *table = pane_table(&pane, columns, COUNT(columns), names.items, names.count);
    for (int i = layer->scroll->top; i < scroll_end(layer->scroll); i++) {
        const char *name = names.items[i];
        table_text(table, PAINT_TEXT, name);
        bool marked = place_among_marked(picker, name) < picker->marked_count;
        table_text(table, marked ? PAINT_FOCUS : PAINT_MUTED,
                   marked                                ? "marked"
                   : text_is(name, current_name(picker)) ? "in use"
                   : name == names.unlisted              ? "as typed"
                                                         : NULL);
    }
    pane_table_end(&pane, table);
}

/* NULL if nothing is offered. */
static const char *pointed_name(struct picker *picker)
{
    struct names names = gather(picker, &picker->layer.screen->arena);
    aim(picker, &names);
    pane_follow(&picker->place, names.items, names.count);
    return names.count ? names.items[picker->layer.scroll->cursor] : NULL;
}

void picker_mark(struct screen *screen, int unused)
{
    (void)unused;
    struct picker *picker = (struct picker *)screen->top;
    const char *name = pointed_name(picker);
    size_t at = place_among_marked(picker, name);
    if (at < picker->marked_count)
        memmove((void *)&picker->marked[at], (void *)&picker->marked[at + 1],
                (--picker->marked_count - at) * sizeof *picker->marked);
    else if (at == FLEET_MOST)
        screen_notify(screen, PAINT_WARNING, "rolltop follows at most %d contexts", FLEET_MOST);
    else if (name)
        picker->marked[picker->marked_count++] = name;
    scroll_move(picker->layer.scroll, MOVE_DOWN);
}

static void accept(struct layer *layer)
{
    struct picker *picker = (struct picker *)layer;
    struct screen *screen = layer->screen;
    /* A copy, since switching frees the store that the name lives in. */
    const char *name = arena_strdup(&screen->arena, pointed_name(picker));
    const char *namespace = text_is(name, ALL_NAMESPACES) ? NULL : name;
    struct error err;
    bool ok;
    if (!name && !picker->marked_count)
        return;
    if (!picker->namespaces && (picker->marked_count || screen->grid)) {
        /* That closes the picker too. */
        if (grid_show_contexts(screen, picker->marked_count ? picker->marked : &name,
                               MAX(picker->marked_count, 1), &err))
            return;
        ok = false;
    } else if (grid_shown(screen)) {
        ok = grid_switch_namespace(screen, namespace, &err);
    } else {
        ok = picker->namespaces ? session_switch_namespace(screen->session, namespace, &err)
                                : session_switch_context(screen->session, name, &err);
    }
    if (ok)
        dashboard_reset(screen->dashboard);
    else
        screen_notify(screen, PAINT_ERROR, "%s", err.message);
    screen_close(layer);
}

static void release(struct layer *layer)
{
    struct picker *picker = (struct picker *)layer;
    for (size_t i = 0; i < picker->context_count; i++)
        free(picker->contexts[i]);
    free(picker->contexts);
    free(picker->typed);
    free(picker->place.uid);
}

static struct picker *open_picker(struct screen *screen)
{
    static const struct layer_type type = { SCOPE_PICKER, .dialog = true, .draw = draw,
                                            .accept = accept, .release = release };
    struct picker *picker = screen_push(screen, &type, sizeof *picker);
    picker->layer.editor = &picker->editor;
    picker->layer.scroll = &picker->place.scroll;
    return picker;
}

void picker_namespaces(struct screen *screen, int unused)
{
    (void)unused;
    open_picker(screen)->namespaces = true;
    session_want(screen->session, RES_NAMESPACES);
}

void picker_contexts(struct screen *screen, int unused)
{
    (void)unused;
    struct picker *picker = open_picker(screen);
    struct error err;
    if (!session_contexts(screen->session, &picker->contexts, &picker->context_count, &err)) {
        screen_close(&picker->layer);
        screen_notify(screen, PAINT_ERROR, "%s", err.message);
        return;
    }
    if (!screen->fleet)
        return;
    picker->layer.scope |= SCOPE_CONTEXTS;
    for (size_t i = 0; screen->grid && i < screen->fleet->count; i++)
        for (size_t at = 0; at < picker->context_count; at++)
            if (text_is(picker->contexts[at], session_context(screen->fleet->sessions[i])))
                picker->marked[picker->marked_count++] = picker->contexts[at];
}
