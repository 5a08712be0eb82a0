#include "core/release/delivery.h"

#include <stdlib.h>

#include "core/base/text.h"

static int by_version(const void *one, const void *other)
{
    const struct delivery *left = one, *right = other;
    return (left->version > right->version) - (left->version < right->version);
}

bool delivery_pending(const struct delivery *delivery)
{
    return delivery && text_starts(delivery->status, "pending");
}

struct deliveries deliveries_of_helm(struct arena *arena, const cJSON *list)
{
    struct deliveries out = { 0 };
    JSON_EACH (secret, json_get(list, "items")) {
        struct delivery found = { json_time(secret, "metadata.creationTimestamp"),
                                  .status = text_or(json_label(secret, "status"), "unknown") };
        if (!found.began ||
            !text_to_int(json_label(secret, "version"), 1, INT32_MAX, &found.version))
            continue;
        /* Helm writes the record again when it ends. Its label modifiedAt does not always follow.
         */
        JSON_EACH (entry,
                   delivery_pending(&found) ? NULL : json_get(secret, "metadata.managedFields"))
            found.ended = MAX(found.ended, json_time(entry, "time"));
        *ARENA_PUSH(arena, out.items, out.count) = found;
    }
    if (out.count)
        qsort(out.items, out.count, sizeof *out.items, by_version);
    return out;
}

struct deliveries deliveries_of_argo(struct arena *arena, const cJSON *application)
{
    struct deliveries out = { 0 };
    JSON_EACH (sync, json_get(application, "status.history")) {
        struct delivery found = { json_time(sync, "deployStartedAt"), json_time(sync, "deployedAt"),
                                  json_int(sync, "id", 0), "deployed" };
        if (found.began)
            *ARENA_PUSH(arena, out.items, out.count) = found;
    }
    /* The history has only whole syncs that succeeded. A partial one, as self-heal's, is no
     * release. */
    const cJSON *operation = json_get(application, "status.operationState");
    const struct delivery *last = delivery_latest(&out);
    struct delivery latest = { json_time(operation, "startedAt"),
                               json_time(operation, "finishedAt"), last ? last->version + 1 : 0,
                               "failed" };
    if (latest.began > (last ? last->began : 0) &&
        !text_is(json_string(operation, "phase"), "Succeeded") &&
        !json_first(json_get(operation, "operation.sync.resources"))) {
        latest.status = latest.ended ? latest.status : "pending-sync";
        *ARENA_PUSH(arena, out.items, out.count) = latest;
    }
    return out;
}

const struct delivery *delivery_latest(const struct deliveries *deliveries)
{
    return deliveries->count ? &deliveries->items[deliveries->count - 1] : NULL;
}

millis delivery_reach(const struct deliveries *deliveries, const struct delivery *delivery)
{
    millis reach = delivery->ended ? delivery->ended + DELIVERY_LAG : INT64_MAX / 2;
    return delivery == delivery_latest(deliveries) ? reach : MIN(reach, delivery[1].began - 1);
}

const struct delivery *delivery_at(const struct deliveries *deliveries, millis moment)
{
    for (size_t i = deliveries->count; i--;) {
        const struct delivery *delivery = &deliveries->items[i];
        if (delivery->began <= moment)
            return moment <= delivery_reach(deliveries, delivery) ? delivery : NULL;
    }
    return NULL;
}
