#include "core/store/event.h"

#include <string.h>

#include "core/base/text.h"

static bool matches(const struct cluster_event *event, const struct event_query *query)
{
    return event->warning != query->normal && event->at >= query->since &&
           (!query->reason || text_is(event->reason, query->reason)) &&
           (!query->prefix || text_starts(event->message, query->prefix)) &&
           (!query->container || !event->container || text_is(event->container, query->container));
}

struct event_tally event_find(const struct store *store, const char *uid, struct event_query query)
{
    struct event_tally tally = { 0 };
    const char *latest_name = NULL;
    for (const struct object *child = store_children(store, uid); child;
         child = child->next_sibling) {
        const struct cluster_event *event = child->event;
        if (!event || !matches(event, &query))
            continue;
        tally.first = chrono_sooner(tally.first, event->first);
        tally.count = MIN(tally.count + event->count, INT32_MAX / 4);
        /* Times are whole seconds, and an event's name ends in the moment when it was made. */
        if (!tally.latest || event->at > tally.latest->at ||
            (event->at == tally.latest->at && strcmp(child->name, latest_name) > 0)) {
            tally.latest = event;
            latest_name = child->name;
        }
    }
    return tally;
}
