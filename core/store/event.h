/* Finding the events about one object. */
#ifndef CORE_STORE_EVENT_H
#define CORE_STORE_EVENT_H

#include "core/store/store.h"

/* After so many events of one type about one object, a component sends only one in five minutes. */
enum { EVENT_BURST = 25 };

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

/* By uid, so never about an earlier object of the same name. */
struct event_tally event_find(const struct store *store, const char *uid, struct event_query query);

#endif
