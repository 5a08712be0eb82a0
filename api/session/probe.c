#include "api/session/probe.h"

#include <stdlib.h>

#include "api/sys/backoff.h"
#include "api/sys/steady.h"
#include "api/sys/wake.h"
#include "core/base/text.h"

/* Together, they bound how long a dead link can look live. */
#define PROBE_EVERY (5 * SECOND)
#define PROBE_TIMEOUT (5 * SECOND)

/*
 * /livez also fails when etcd is frozen, while cached lists and the others go on answering. But a
 * gateway may pass on only some paths, so each is tried when the one before it is turned away.
 */
static const char *const paths[] = { "/livez", "/version", "/api" };

struct probe {
    struct ev_loop *loop;
    struct http *http;
    probe_handler *handler;
    void *user;
    struct http_call *call;
    ev_timer timer;
    struct wake wake;
    millis heard_at; /* on the steady clock */
    int failures;
    size_t first_path, path; /* those before the first are not served */
    bool livez_passed;       /* so it does reach the server */
};

static void on_reply(void *user, const struct reply *reply);

static void ask(struct probe *probe, size_t path)
{
    probe->path = path;
    probe->call = http_send(
        probe->http, &(struct request){ .method = "GET", .path = paths[path] },
        &(struct http_handler){ .done = on_reply, .user = probe, .timeout = PROBE_TIMEOUT });
}

static bool is_unhealthy(const struct probe *probe, const struct reply *reply)
{
    return !probe->path && reply->status == 500 &&
           (probe->livez_passed || text_contains(reply->body, "check failed"));
}

/* A redirect that is not followed has no status. */
static bool is_turned_away(const struct reply *reply)
{
    return reply->status ? reply->status == 404 || reply->status >= 500
                         : reply->permanent && !reply->unsent;
}

static void fail(struct probe *probe, const struct reply *reply)
{
    struct error why;
    if (is_unhealthy(probe, reply))
        error_set(&why, ERR_CONNECT, "the server reports that it is not healthy");
    else
        reply_error(reply, &why);
    probe->failures++;
    timer_after(probe->loop, &probe->timer, backoff_delay(probe->failures, PROBE_EVERY));
    probe->handler(probe->user, PROBE_DEAD, &why);
    /* libcurl would go on reusing a connection that died silently. */
    if (!reply->status && !reply->unsent)
        http_reconnect(probe->http, why.message);
}

static void on_reply(void *user, const struct reply *reply)
{
    struct probe *probe = user;
    probe->call = NULL;
    probe->livez_passed |= !probe->path && reply_ok(reply);
    if (is_turned_away(reply) && !is_unhealthy(probe, reply) && probe->path + 1 < COUNT(paths)) {
        probe->first_path += reply->status == 404 && probe->path == probe->first_path;
        ask(probe, probe->path + 1);
    } else if (reply->status && reply->status < 500) {
        bool recovered = probe->failures;
        probe->failures = 0;
        probe_heard(probe);
        /* On a common beat, so that many contexts wake the program once. */
        timer_after(probe->loop, &probe->timer, PROBE_EVERY - steady_now() % PROBE_EVERY);
        if (recovered)
            probe->handler(probe->user, PROBE_ALIVE, NULL);
    } else if (!reply->status && !reply->unsent && !probe->failures &&
               probe_silence(probe) < SECOND) {
        timer_after(probe->loop, &probe->timer, SECOND);
    } else {
        fail(probe, reply);
    }
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct probe *probe = timer->data;
    ask(probe, probe->first_path);
}

/* An answer that is waiting to be read may be as old as the pause. */
static void on_wake(void *user, millis pause)
{
    struct probe *probe = user;
    struct error why;
    error_set(&why, ERR_CONNECT, "rolltop was stopped or asleep for %s", chrono_age(pause).text);
    http_cancel(probe->call);
    probe->call = NULL;
    probe->failures = 1;
    timer_after(probe->loop, &probe->timer, 0);
    probe->handler(probe->user, PROBE_WOKE, &why);
}

struct probe *probe_start(struct ev_loop *loop, struct http *http, probe_handler *handler,
                          void *user)
{
    struct probe *probe = xmalloc(sizeof *probe);
    *probe = (struct probe){ .loop = loop, .http = http, .handler = handler, .user = user };
    ev_init(&probe->timer, on_timer);
    probe->timer.data = probe;
    timer_after(loop, &probe->timer, PROBE_EVERY);
    probe->wake = (struct wake){ .handler = on_wake, .user = probe };
    wake_start(loop, &probe->wake);
    return probe;
}

void probe_free(struct probe *probe)
{
    if (!probe)
        return;
    http_cancel(probe->call);
    ev_timer_stop(probe->loop, &probe->timer);
    wake_stop(probe->loop, &probe->wake);
    free(probe);
}

void probe_heard(struct probe *probe)
{
    probe->heard_at = steady_now();
}

void probe_hurry(struct probe *probe)
{
    if (!probe->call && !probe->failures)
        timer_after(probe->loop, &probe->timer, 0);
}

millis probe_silence(const struct probe *probe)
{
    return steady_now() - probe->heard_at;
}
