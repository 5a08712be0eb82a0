/* Fetches the end of the logs that explain a fault. */
#include <stdlib.h>

#include "api/session/session_parts.h"
#include "core/base/text.h"
#include "core/store/log_tail.h"

enum { MOST_AT_ONCE = 6 };

struct fetch {
    struct log_tail_fetch *log_tails;
    struct http_call *call;
    char *pod_uid, *container;
    struct log_tail asked;
};

struct log_tail_fetch {
    struct session *session;
    struct fetch fetches[MOST_AT_ONCE];
    bool forbidden;
};

struct log_tail_fetch *log_tail_fetch_new(struct session *session)
{
    struct log_tail_fetch *log_tails = xcalloc(1, sizeof *log_tails);
    log_tails->session = session;
    return log_tails;
}

static void release(struct fetch *fetch)
{
    free(fetch->pod_uid);
    free(fetch->container);
    *fetch = (struct fetch){ 0 };
}

void log_tail_fetch_free(struct log_tail_fetch *log_tails)
{
    for (size_t i = 0; log_tails && i < MOST_AT_ONCE; i++) {
        http_cancel(log_tails->fetches[i].call);
        release(&log_tails->fetches[i]);
    }
    free(log_tails);
}

/* A failure is stored too, so that it is tried again only once the container's state has changed.
 */
static void on_reply(void *user, const struct reply *reply)
{
    struct fetch *fetch = user;
    struct session *session = fetch->log_tails->session;
    const struct object *pod = store_get(session->store, fetch->pod_uid);
    fetch->log_tails->forbidden = reply->status == 403;
    if (pod && pod->pod)
        log_tail_take(session->store, pod, fetch->container, reply, fetch->asked);
    release(fetch);
    session_touch(session);
}

static void fetch_for(struct log_tail_fetch *log_tails, const struct rollout_view *view,
                      const struct cause *cause)
{
    const struct object *pod = cause->log_pod;
    struct log_tail tail = log_tail_get(view->arena, view->store, pod, cause->log_container);
    struct fetch *spare = NULL;
    if (tail.line && tail.restarts == pod->pod->restarts &&
        (*tail.line || tail.previous == cause->log_previous))
        return;
    for (size_t i = 0; i < MOST_AT_ONCE; i++) {
        if (text_is(log_tails->fetches[i].pod_uid, pod->uid))
            return;
        spare = log_tails->fetches[i].call ? spare : &log_tails->fetches[i];
    }
    if (!spare)
        return;
    const char *path = log_tail_path(view->arena, pod, cause->log_container, cause->log_previous);
    *spare = (struct fetch){ log_tails,
                             NULL,
                             xstrdup(pod->uid),
                             xstrdup(cause->log_container),
                             { NULL, pod->pod->restarts, cause->log_previous } };
    spare->call = http_send(
        session_http(log_tails->session), &(struct request){ .method = "GET", .path = path },
        &(struct http_handler){ .done = on_reply, .user = spare, .timeout = 3 * SECOND });
}

void log_tail_fetch_for(struct log_tail_fetch *log_tails, const struct rollout_view *view)
{
    for (size_t i = 0; i < view->cause_count && !log_tails->forbidden && !view->stale; i++)
        if (view->causes[i].log_pod && view->causes[i].log_container)
            fetch_for(log_tails, view, &view->causes[i]);
}

bool log_tail_fetch_busy(const struct log_tail_fetch *log_tails)
{
    for (size_t i = 0; i < MOST_AT_ONCE; i++)
        if (log_tails->fetches[i].call)
            return true;
    return false;
}
