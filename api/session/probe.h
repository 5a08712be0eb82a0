/* Asks the server every few seconds whether it is alive, since a silent watch proves nothing. */
#ifndef API_SESSION_PROBE_H
#define API_SESSION_PROBE_H

#include "api/http/http.h"

struct probe;

/* `why` is NULL when the server answers again. Called for each failure, and once on recovery. */
typedef void probe_handler(void *user, const struct error *why);

struct probe *probe_start(struct ev_loop *loop, struct http *http, probe_handler *handler,
                          void *user);
/* Takes NULL. */
void probe_free(struct probe *probe);
/* Other bytes came: a probe that is queued behind a large list is no sign of death. */
void probe_heard(struct probe *probe);
/* Something else got no reply: ask now. */
void probe_hurry(struct probe *probe);
/* When the server last gave a sign of life, on this machine's clock; 0 if it never did. */
millis probe_last_heard(const struct probe *probe);

#endif
