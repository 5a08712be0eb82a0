/* The line of a container's log that explains most, kept in the store as a child of its pod. */
#ifndef CORE_STORE_LOG_TAIL_H
#define CORE_STORE_LOG_TAIL_H

#include "core/kube/request.h"
#include "core/store/store.h"

struct log_tail {
    const char *line; /* NULL if it was never fetched; "" if there was none to be had */
    int restarts;     /* the pod's, when it was fetched */
    bool previous;    /* it was asked of the container's run before the present one */
};

struct log_tail log_tail_get(struct arena *arena, const struct store *store,
                             const struct object *pod, const char *container);
void log_tail_put(struct store *store, const struct object *pod, const char *container,
                  const struct log_tail *tail);
/* What to GET for it. */
const char *log_tail_path(struct arena *arena, const struct object *pod, const char *container,
                          bool previous);
/* Puts `asked`, with the line that the reply gives; or else with the line from before, or "". */
void log_tail_take(struct store *store, const struct object *pod, const char *container,
                   const struct reply *reply, struct log_tail asked);

#endif
