/* The things that roll out. Callers ask these tables, and never switch on the kind. */
#ifndef CORE_ROLLOUT_KIND_H
#define CORE_ROLLOUT_KIND_H

#include "core/rollout/view.h"

struct action_request;
struct operation;
struct planner;

enum action {
    ACTION_PAUSE,
    ACTION_RESUME,
    ACTION_ABORT,
    ACTION_ROLLBACK,
    ACTION_SCALE,
    ACTION_RESTART,
    ACTION_SET_IMAGE,
    ACTION_RETRY,
    ACTION_PROMOTE,
    ACTION_HOLD,
    ACTION_COUNT
};

struct kind {
    const char *name;          /* Deployment */
    const char *short_name;    /* deploy */
    const char *history_title; /* Replica sets */
    const struct resource *resource, *history;
    const struct controller *controller; /* NULL if the store need know nothing more */
    /* The annotation in which a reused revision lists the numbers that it had; or NULL. */
    const char *earlier_revisions;

    /* Fills the view, with the steps of view_build.h. */
    void (*summarize)(struct rollout_view *view);
    /*
     * A label selector that finds everything of this resource that the workload's view needs, or
     * NULL for no narrowing. If the slot is empty, spec.selector finds its history and pods.
     */
    const char *(*selector)(struct arena *arena, const struct object *workload,
                            const struct resource *resource);
    /* An empty slot means that the kind lacks the action; `lacks` may say why. */
    bool (*plan[ACTION_COUNT])(struct planner *planner);
    const char *lacks[ACTION_COUNT];
    /* A long procedure that the screen starts in place of an action that the kind lacks. */
    struct operation *(*procedure[ACTION_COUNT])(const struct action_request *request);
};

/* Hands the kinds down to the rest of core. Call it once, first; the list ends with NULL. */
void kinds_install(const struct kind *const *kinds);
const struct kind *const *kinds_installed(void);

#define KIND_EACH(each)                                                                            \
    for (const struct kind *const *each##_at = kinds_installed(), *(each); ((each) = *each##_at);  \
         each##_at++)

/* Any of kubectl's spellings, in any letter case; NULL if it is none. */
const struct kind *kind_named(const char *spelling);
/* NULL if that resource does not roll out. */
const struct kind *kind_of(const struct resource *resource);
/* False for anything that is no workload, or is a revision of another. */
bool kind_is_workload(const struct store *store, const struct object *object);
const char *kind_selector(struct arena *arena, const struct object *workload,
                          const struct resource *resource);
/* If not, says why. */
bool kind_supports(const struct kind *kind, enum action action, struct error *err);
/* The command's name. */
const char *action_name(enum action action);

#endif
