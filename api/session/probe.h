/* Asks the server every few seconds whether it is alive, since a silent watch proves nothing. */
#ifndef API_SESSION_PROBE_H
#define API_SESSION_PROBE_H

#include "api/http/http.h"

struct probe;

enum probe_news {
    PROBE_DEAD,  /* told for each failure */
    PROBE_WOKE,  /* the program did not run for a while, so nothing is known */
    PROBE_ALIVE, /* told once, after either; `why` is NULL */
};

typedef void probe_handler(void *user, enum probe_news news, const struct error *why);

struct probe *probe_start(struct ev_loop *loop, struct http *http, probe_handler *handler,
                          void *user);
/* Takes NULL. */
void probe_free(struct probe *probe);
/* Other bytes came: a probe that is queued behind a large list is no sign of death. */
void probe_heard(struct probe *probe);
/* Something else got no reply: ask now. */
void probe_hurry(struct probe *probe);
/* How long ago the server last gave a sign of life. */
millis probe_silence(const struct probe *probe);

#endif
