#include "core/store/event.h"

#include "core/base/text.h"

struct cluster_event event_read(struct arena *arena, const struct object *event)
{
    static const char *const times[] = { "series.lastObservedTime", "lastTimestamp", "eventTime" };
    const cJSON *json = json_read(arena, event->json);
    struct cluster_event out = {
        .reason = text_or(json_string(json, "reason"), ""),
        .message = text_or(json_string(json, "message"), ""),
        .count = json_count(json, "series.count", json_count(json, "count", 1)),
        .warning = event->resource == RES_WARNINGS,
    };
    for (size_t i = 0; i < COUNT(times) && !out.at; i++)
        out.at = json_time(json, times[i]);
    out.at = out.at ? out.at : event->created;
    return out;
}

struct cluster_event event_latest(struct arena *arena, const struct store *store, const char *uid,
                                  const char *reason, const char *prefix)
{
    struct cluster_event latest = { 0 };
    for (const struct object *child = store_children(store, uid); child;
         child = child->next_sibling) {
        if (child->resource != RES_WARNINGS)
            continue;
        struct cluster_event event = event_read(arena, child);
        if ((!reason || text_is(event.reason, reason)) &&
            (!prefix || text_starts(event.message, prefix)) &&
            (!latest.reason || event.at > latest.at))
            latest = event;
    }
    return latest;
}
