#include "core/store/event.h"

#include "core/base/text.h"

static bool matches(const struct cluster_event *event, const struct event_query *query)
{
    return (!query->reason || text_is(event->reason, query->reason)) &&
           (!query->prefix || text_starts(event->message, query->prefix)) &&
           (!query->container || !event->container || text_is(event->container, query->container));
}

struct event_tally event_find(const struct store *store, const char *uid, struct event_query query)
{
    struct event_tally tally = { 0 };
    struct event_run run = store_events(store, query.normal ? EVENTS_NORMAL : EVENTS_WARNING, uid);
    if (query.reason && !event_run_may_hold(run, query.reason))
        return tally;
    for (size_t back = 1; back <= MIN(run.count, (size_t)MOST_EVENTS_SEARCHED); back++) {
        const struct cluster_event *event = run.events[run.count - back]->event;
        if (event->at < query.since)
            break;
        if (!matches(event, &query))
            continue;
        tally.first = chrono_sooner(tally.first, event->first);
        tally.count = MIN(tally.count + event->count, INT32_MAX / 4);
        tally.latest = tally.latest ? tally.latest : event;
    }
    return tally;
}
