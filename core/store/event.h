/* Kubernetes events, in their old and new styles. */
#ifndef CORE_STORE_EVENT_H
#define CORE_STORE_EVENT_H

#include "core/store/store.h"

struct cluster_event {
    const char *reason, *message; /* NULL in both if there is no event */
    millis at;                    /* its latest occurrence */
    int count;
    bool warning;
};

struct cluster_event event_read(struct arena *arena, const struct object *event);
/*
 * The latest warning about that very object (by uid, so never about an earlier one of the same
 * name) with this reason and a message that starts so. Either may be NULL for any.
 */
struct cluster_event event_latest(struct arena *arena, const struct store *store, const char *uid,
                                  const char *reason, const char *prefix);

#endif
