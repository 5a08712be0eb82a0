/* Several contexts at once: a session for each, on one loop. None waits for another. */
#ifndef API_SESSION_FLEET_H
#define API_SESSION_FLEET_H

#include "api/session/session.h"

/* Each holds a connection or more, and a process may have only 1024 descriptors. */
enum { FLEET_MOST = 100 };

/* Start from { loop, config }. The config is borrowed. */
struct fleet {
    struct ev_loop *loop;
    const struct session_config *config;
    struct session *sessions[FLEET_MOST];
    size_t count;
    struct session_listener listener;
};

/*
 * The contexts that lists such as "staging,prod-*" name, in the order given and once each. A word
 * that matches none is ERR_USAGE. The names live in the arena.
 */
bool fleet_match(const struct connect_flags *flags, const char *const *lists, size_t list_count,
                 struct arena *arena, const char ***names, size_t *count, struct error *err);

/* Opens the config's one context, or its file, as the fleet's only session. */
bool fleet_open_one(struct fleet *fleet, struct error *err);
/*
 * Makes these its contexts. It keeps the sessions that it has for them, and closes the others. On
 * failure nothing changes. A context that cannot be used is no failure: see session_health.
 */
bool fleet_set(struct fleet *fleet, const char *const *names, size_t count, struct error *err);
/* In every context, or on failure in none. */
bool fleet_switch_namespace(struct fleet *fleet, const char *namespace, struct error *err);
/* NULL if it has no such context. */
struct session *fleet_find(const struct fleet *fleet, const char *context);
/* For each session, now and later. */
void fleet_listen(struct fleet *fleet, const struct session_listener *listener);
void fleet_close(struct fleet *fleet);

#endif
