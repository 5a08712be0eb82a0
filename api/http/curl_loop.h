/* libcurl's multi-socket interface, driven by libev. A curl_loop owns its connections. */
#ifndef API_HTTP_CURL_LOOP_H
#define API_HTTP_CURL_LOOP_H

#include "api/http/curl_setup.h"
#include "api/login/credentials.h"
#include "core/kube/request.h"

struct curl_loop;

/* None is called from inside libcurl. */
struct curl_loop_events {
    void (*ended)(CURL *easy, CURLcode code); /* remove the handle now */
    void (*moved)(void *user);                /* libcurl has had a turn; may free the curl_loop */
    void (*quiet)(void *user);                /* it has handed over all that it will */
    bool (*awaited)(void *user);              /* someone waits for a reply, or for its end */
    void *user;
};

struct curl_loop *curl_loop_new(struct ev_loop *loop, const struct curl_loop_events *events);
/* Remove every handle first. */
void curl_loop_free(struct curl_loop *curl_loop);
void curl_loop_add(struct curl_loop *curl_loop, CURL *easy);
void curl_loop_remove(struct curl_loop *curl_loop, CURL *easy);
/* Call it whenever libcurl hands over bytes. */
void curl_loop_received(struct curl_loop *curl_loop, size_t bytes);

/* Sets every option but the URL and the callbacks. Free the lists after the handle. */
struct curl_loop_lists {
    struct curl_slist *headers, *connect_to;
};
void curl_loop_prepare(struct curl_setup *setup, const struct connection *connection,
                       const struct secret *secret, const struct request *request,
                       struct curl_loop_lists *lists);
void curl_loop_lists_free(struct curl_loop_lists *lists);

/* Puts a failure into an operator's words. Returns whether trying again is pointless. */
bool curl_loop_explain(CURL *easy, CURLcode code, const char *detail,
                       const struct connection *connection, struct buf *out);

#endif
