/* libcurl's multi-socket interface, driven by libev. A wire owns its connections. */
#ifndef API_HTTP_CURL_LOOP_H
#define API_HTTP_CURL_LOOP_H

#include <curl/curl.h>

#include "api/login/credentials.h"

#if !CURL_AT_LEAST_VERSION(7, 80, 0)
#error "rolltop needs libcurl 7.80 or later"
#endif

struct wire;

/* Neither is called from inside libcurl. */
struct wire_events {
    void (*ended)(CURL *easy, CURLcode code); /* remove the handle now */
    void (*moved)(void *user);                /* libcurl has had a turn; may free the wire */
    void *user;
};

struct wire *wire_new(struct ev_loop *loop, const struct wire_events *events);
/* Remove every handle first. */
void wire_free(struct wire *wire);
void wire_add(struct wire *wire, CURL *easy);
void wire_remove(struct wire *wire, CURL *easy);
/* Call it whenever libcurl hands over bytes. */
void wire_received(struct wire *wire, size_t bytes);

/* Sets every option but the URL and the callbacks. Free the lists after the handle. */
struct wire_lists {
    struct curl_slist *headers, *connect_to;
};
void wire_prepare(CURL *easy, const struct connection *connection, const struct secret *secret,
                  const struct request *request, struct wire_lists *lists);
void wire_lists_free(struct wire_lists *lists);

/* Puts a failure into an operator's words. Returns whether trying again is pointless. */
bool wire_explain(CURL *easy, CURLcode code, const char *detail,
                  const struct connection *connection, struct buf *out);

#endif
