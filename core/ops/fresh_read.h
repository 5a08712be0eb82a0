/* Reads one workload afresh, and whatever its view and its plan turn out to need. */
#ifndef CORE_OPS_FRESH_READ_H
#define CORE_OPS_FRESH_READ_H

#include "core/kube/request.h"
#include "core/rollout/kind.h"

struct fetched {
    const char *path;
    const cJSON *object; /* NULL if the server refused */
    const char *refusal;
};

/* Start from { 0 }. Everything lives until fresh_read_free. */
struct fresh_read {
    struct arena arena;
    struct store *store;
    const cJSON *target; /* whole */
    const struct object *object;
    bool with_evidence; /* also list what explains a fault; set it after fresh_read_begin */
    struct fetched *fetched;
    size_t fetched_count;
    /* The request that is out: for the target, for `listing`, or else for `fetching`. */
    const struct resource *listing;
    const char *fetching;
};

void fresh_read_free(struct fresh_read *fresh);
/* Takes the reply to the target's GET. */
bool fresh_read_begin(struct fresh_read *fresh, const struct resource *resource,
                      const struct reply *reply, struct error *err);
/* The path of the next list that the view lacks, or NULL. */
const char *fresh_read_next_list(struct fresh_read *fresh, const struct rollout_view *view);
/* What a path gave, or NULL after noting it in `fetching`. */
const struct fetched *fresh_read_fetch(struct fresh_read *fresh, const char *path);
/* Takes the reply to either. A refusal only leaves that part unknown. */
void fresh_read_take(struct fresh_read *fresh, const struct reply *reply);

#endif
