#include "api/session/probe.h"

#include <stdlib.h>

#include "api/sys/backoff.h"

/* Together, they bound how long a dead link can look live. */
#define PROBE_EVERY (5 * SECOND)
#define PROBE_TIMEOUT (5 * SECOND)

struct probe {
    struct ev_loop *loop;
    struct http *http;
    probe_handler *handler;
    void *user;
    struct http_call *call;
    ev_timer timer;
    ev_tstamp heard_at;
    int failures;
    bool no_livez; /* a gateway or the server's rules keep it from us */
};

static void on_reply(void *user, const struct reply *reply)
{
    struct probe *probe = user;
    probe->call = NULL;
    bool busy = !reply->status && !reply->unsent && !probe->failures &&
                ev_now(probe->loop) - probe->heard_at < 1;
    probe->no_livez |= reply->status == 404;
    if (busy || (reply->status && reply->status < 500)) {
        bool recovered = probe->failures;
        probe->failures = 0;
        probe->heard_at = busy ? probe->heard_at : ev_now(probe->loop);
        timer_after(probe->loop, &probe->timer, busy ? SECOND : PROBE_EVERY);
        if (recovered)
            probe->handler(probe->user, NULL);
        return;
    }
    struct error why;
    if (reply->status == 500)
        error_set(&why, ERR_CONNECT, "the server reports that it is not healthy");
    else
        reply_error(reply, &why);
    probe->failures++;
    timer_after(probe->loop, &probe->timer, backoff_delay(probe->failures, PROBE_EVERY));
    probe->handler(probe->user, &why);
    /* libcurl would go on reusing a connection that died silently. */
    if (!reply->status && !reply->unsent)
        http_reconnect(probe->http, why.message);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct probe *probe = timer->data;
    /* /livez also fails when etcd is frozen, while cached lists and /version go on answering. */
    struct request request = { .method = "GET", .path = probe->no_livez ? "/version" : "/livez" };
    probe->call = http_send(
        probe->http, &request,
        &(struct http_handler){ .done = on_reply, .user = probe, .timeout = PROBE_TIMEOUT });
}

struct probe *probe_start(struct ev_loop *loop, struct http *http, probe_handler *handler,
                          void *user)
{
    struct probe *probe = xmalloc(sizeof *probe);
    *probe = (struct probe){ .loop = loop, .http = http, .handler = handler, .user = user };
    ev_init(&probe->timer, on_timer);
    probe->timer.data = probe;
    timer_after(loop, &probe->timer, PROBE_EVERY);
    return probe;
}

void probe_free(struct probe *probe)
{
    if (!probe)
        return;
    http_cancel(probe->call);
    ev_timer_stop(probe->loop, &probe->timer);
    free(probe);
}

void probe_heard(struct probe *probe)
{
    probe->heard_at = ev_now(probe->loop);
}

void probe_hurry(struct probe *probe)
{
    if (!probe->call && !probe->failures)
        timer_after(probe->loop, &probe->timer, 0);
}

millis probe_last_heard(const struct probe *probe)
{
    return (millis)(probe->heard_at * SECOND);
}
