#include "tui/screen/dialogs/subject.h"

#include <stdlib.h>

#include "tui/screen/dialogs/plan.h"

struct subject subject_of(const struct rollout_view *view)
{
    return (struct subject){ view->kind, xstrdup(view->uid), xstrdup(view->namespace),
                             xstrdup(view->name) };
}

void subject_free(struct subject *subject)
{
    free(subject->uid);
    free(subject->namespace);
    free(subject->name);
}

const char *subject_title(struct screen *screen, const struct subject *subject,
                          const struct action *action)
{
    return arena_printf(&screen->arena, "%s %s/%s", action->verb, subject->kind->short_name,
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
    const struct kind_action *how = kind_action(subject->kind, request.action);
    if (how->procedure)
        plan_open(screen, how->procedure(&request), subject_title(screen, subject, request.action));
    else
        plan_open_action(screen, (struct group_request){ .each = request });
}
