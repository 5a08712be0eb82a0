/*
 * Requests to one API server, on libev. Nothing here blocks. Callbacks never run inside the call
 * that started them. From `done`, and from `data`, any call may be started or cancelled.
 */
#ifndef API_HTTP_HTTP_H
#define API_HTTP_HTTP_H

#include "api/login/console.h"
#include "api/login/kubeconfig.h"
#include "core/kube/request.h"

/* The most of one reply that is held in memory. A stream as a whole has no limit. */
enum { HTTP_MAX_BYTES = 64 << 20 };

struct ev_loop;
struct http;
struct http_call;

struct http_options {
    bool read_only; /* refuse every method but GET, with an unsent, permanent reply */
    struct terminal_lender lender;
};

struct http_handler {
    /*
     * If set, the body of a 2xx reply comes here as it arrives: once with len 0 when the headers
     * are in, then in pieces. Returning false ends the call with status 0.
     */
    bool (*data)(void *user, const char *bytes, size_t len);
    /* Called once, unless cancelled. The reply is borrowed, and the call is gone afterwards. */
    void (*done)(void *user, const struct reply *reply);
    void *user;
    /* For the whole exchange, not counting a wait for credentials; 0 is none. */
    millis timeout;
    bool open_ended; /* a watch or the like: nobody waits for its end, so reads may be batched */
};

/* Borrows the connection until http_free, which cancels every call. */
struct http *http_new(struct ev_loop *loop, const struct connection *connection,
                      const struct http_options *options);
void http_free(struct http *http);

/* Copies the request and the handler. A 401 renews the credentials and sends once more. */
struct http_call *http_send(struct http *http, const struct request *request,
                            const struct http_handler *handler);
/* No callback follows. Takes NULL. */
void http_cancel(struct http_call *call);
/* Ends every call that is under way with status 0 and this reason, and drops every
 * connection. */
void http_reconnect(struct http *http, const char *reason);
/* The server's clock less ours, from Date headers; 0 while they agree within their precision. */
millis http_clock_offset(const struct http *http);
/* Some reply has told the server's time. */
bool http_clock_known(const struct http *http);

#endif
