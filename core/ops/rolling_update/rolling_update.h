/* Replaces one ReplicationController with another, a pod at a time. See docs/rolling-update.md. */
#ifndef CORE_OPS_ROLLING_UPDATE_ROLLING_UPDATE_H
#define CORE_OPS_ROLLING_UPDATE_ROLLING_UPDATE_H

#include "core/json/json.h"
#include "core/ops/operation.h"

/* kubectl's defaults. */
#define UPDATE_PERIOD MINUTE
#define UPDATE_POLL (3 * SECOND)
#define UPDATE_TIMEOUT (5 * MINUTE)
#define UPDATE_KEY "deployment"

struct update_request {
    const char *namespace, *name;
    const char *uid;      /* if set, another object of that name is refused */
    const char *new_name; /* or NULL */
    const char *image, *container, *pull_policy, *key;
    const char *manifest; /* from update_read_manifest, in place of an image */
    bool rollback;
    bool lenient; /* the server may drop fields of the manifest that it does not know */
    millis period, poll;
    millis timeout; /* for each wait; 0 is none */
    /*
     * If set, borrowed until the operation is freed, and kept filled with a JSON array: both
     * controllers when a plan is offered, and the one that is left at the end.
     */
    struct buf *controllers;
};

/* Every usage error that needs no cluster. `has_file` stands for the manifest. */
bool update_check(const struct update_request *request, bool has_file, struct error *err);
/* Sets request->manifest, in the arena, from a file's bytes. Failure is ERR_USAGE. */
bool update_read_manifest(struct arena *arena, const char *label, const struct buf *bytes,
                          struct update_request *request, struct error *err);
/* Copies the request. */
struct operation *update_new(const struct update_request *request);

#endif
