#include "tui/screen/dialogs/subject.h"

#include <stdlib.h>

#include "tui/screen/dialogs/plan.h"

struct subject subject_selected(const struct screen *screen)
{
    const struct row *row = screen_selection(screen);
    return (struct subject){ row->kind, xstrdup(row->uid), xstrdup(row->namespace),
                             xstrdup(row->name) };
}

void subject_free(struct subject *subject)
{
    free(subject->uid);
    free(subject->namespace);
    free(subject->name);
}

const char *subject_title(struct screen *screen, const struct subject *subject, enum action action)
{
    static const char *const verbs[ACTION_COUNT] = {
        [ACTION_PAUSE] = "Pause",
        [ACTION_RESUME] = "Resume",
        [ACTION_ABORT] = "Abort",
        [ACTION_ROLLBACK] = "Roll back",
        [ACTION_SCALE] = "Scale",
        [ACTION_RESTART] = "Restart",
        [ACTION_SET_IMAGE] = "Set the image of",
        [ACTION_RETRY] = "Retry",
        [ACTION_PROMOTE] = "Promote",
        [ACTION_HOLD] = "Hold",
    };
    return arena_printf(&screen->arena, "%s %s/%s", verbs[action], subject->kind->short_name,
                        subject->name);
}

void subject_plan(struct screen *screen, const struct subject *subject,
                  struct action_request request)
{
    request.kind = subject->kind;
    request.uid = subject->uid;
    request.namespace = subject->namespace;
    request.name = subject->name;
    request.observations =
        workload_list_observations(session_workloads(screen->session), subject->uid);
    /* The dialog labels a guess as one, which a command has no chance to do. */
    request.accept_guess = true;
    struct operation *operation = subject->kind->procedure[request.action]
                                      ? subject->kind->procedure[request.action](&request)
                                      : action_new(&request);
    plan_open(screen, operation, subject_title(screen, subject, request.action));
}
