/* Finding the events about one object. */
#ifndef CORE_STORE_EVENT_H
#define CORE_STORE_EVENT_H

#include "core/store/store.h"

/* After so many events of one type about one object, a component sends only one in five minutes. */
enum { EVENT_BURST = 25 };

/* So an object gathers far fewer than this in the hour for which events are kept. */
enum { MOST_EVENTS_SEARCHED = 500 };

/* A member that is left out matches any event. */
struct event_query {
    const char *reason;
    const char *prefix;    /* of the message */
    const char *container; /* an event that names no container matches too */
    millis since;          /* it last occurred then, or later */
    bool normal;           /* events of type Normal in place of warnings */
};

struct event_tally {
    const struct cluster_event *latest; /* NULL if none matches */
    millis first;
    int count; /* of occurrences */
};

/*
 * By uid, so never about an earlier object of the same name. It searches the latest
 * MOST_EVENTS_SEARCHED of the type.
 */
struct event_tally event_find(const struct store *store, const char *uid, struct event_query query);

#endif
