/* The probe's rules. The clock and the network are defined here, in place of the real ones. */
#include <string.h>

#include "api/session/probe.h"
#include "api/sys/backoff.h"
#include "api/sys/steady.h"
#include "api/sys/wake.h"
#include "core/base/text.h"
#include "tests/support/fixture.h"

// clang-format off
#define STATUS(code) { code, .body = "" }
#define REDIRECT { .failure = "a redirect", .permanent = true }
#define SILENCE { .failure = "no reply" }
#define UNHEALTHY { 500, .body = "[-]etcd failed: reason withheld\nlivez check failed" }
// clang-format on

struct http_call {
    struct http_handler handler;
};

static struct {
    struct ev_loop *loop;
    struct probe *probe;
    millis now;
    struct http_call call;
    struct buf trace;
} world;

static void note(const char *what)
{
    buf_separate(&world.trace, " ");
    buf_puts(&world.trace, what);
}

millis steady_now(void)
{
    return world.now;
}

/* Every pause between two probes is over at once. */
void timer_after(struct ev_loop *loop, ev_timer *timer, millis delay)
{
    (void)delay;
    ev_feed_event(loop, timer, EV_TIMER);
}

millis backoff_delay(int failures, millis most)
{
    (void)failures;
    return most;
}

struct http_call *http_send(struct http *http, const struct request *request,
                            const struct http_handler *handler)
{
    (void)http;
    assert_null(world.call.handler.done);
    note(request->path);
    world.call.handler = *handler;
    return &world.call;
}

void http_cancel(struct http_call *call)
{
    if (call)
        call->handler.done = NULL;
}

void http_reconnect(struct http *http, const char *reason)
{
    (void)http, (void)reason;
    note("reconnect");
}

static void on_news(void *user, enum probe_news news, const struct error *why)
{
    (void)user, (void)why;
    note(news == PROBE_ALIVE ? "ALIVE" : news == PROBE_WOKE ? "WOKE" : "DEAD");
}

static void start(void)
{
    memset(&world, 0, sizeof world);
    world.now = HOUR;
    world.loop = ev_loop_new(0);
    world.probe = probe_start(world.loop, NULL, on_news, NULL);
}

static void answer(struct reply reply)
{
    ev_run(world.loop, EVRUN_NOWAIT);
    struct http_handler handler = world.call.handler;
    world.call.handler.done = NULL;
    world.now += 2 * SECOND;
    reply.len = reply.body ? strlen(reply.body) : 0;
    handler.done(handler.user, &reply);
}

static void finish(const char *why, const char *want)
{
    if (!text_is(world.trace.data, want))
        fail_msg("%s: got \"%s\"", why, world.trace.data);
    probe_free(world.probe);
    ev_loop_destroy(world.loop);
    buf_free(&world.trace);
}

static void test_what_counts_as_dead(void **state)
{
    static const struct {
        const char *why;
        struct reply script[5];
        const char *want;
    } cases[] = {
        { "a refusal is an answer", { STATUS(403), STATUS(200) }, "/livez /livez" },
        { "no reply", { SILENCE, STATUS(200) }, "/livez DEAD reconnect /livez ALIVE" },
        { "etcd is frozen", { UNHEALTHY, STATUS(200) }, "/livez DEAD /livez ALIVE" },
        { "a gateway rewrites that page", { STATUS(200), STATUS(500) }, "/livez /livez DEAD" },
        { "a gateway has no route",
          { STATUS(404), STATUS(200), STATUS(200) },
          "/livez /version /version" },
        { "a gateway fails it",
          { STATUS(502), STATUS(200), UNHEALTHY },
          "/livez /version /livez DEAD" },
        { "with a 500 of its own", { STATUS(500), STATUS(200) }, "/livez /version" },
        { "a gateway redirects it", { REDIRECT, STATUS(200) }, "/livez /version" },
        { "only the API is routed",
          { REDIRECT, STATUS(503), STATUS(200) },
          "/livez /version /api" },
        { "the server behind it is down",
          { STATUS(502), STATUS(502), STATUS(502), STATUS(200) },
          "/livez /version /api DEAD /livez ALIVE" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        start();
        for (const struct reply *reply = cases[i].script; reply->status || reply->failure; reply++)
            answer(*reply);
        finish(cases[i].why, cases[i].want);
    }
}

static void test_after_a_sleep_only_a_new_answer_counts(void **state)
{
    (void)state;
    start();
    answer((struct reply)STATUS(200));
    ev_run(world.loop, EVRUN_NOWAIT);
    world.now += WAKE_PAUSE;
    ev_run(world.loop, EVRUN_NOWAIT);
    assert_string_equal(world.trace.data, "/livez /livez");
    world.now += MINUTE;
    ev_run(world.loop, EVRUN_NOWAIT);
    assert_int_equal(probe_silence(world.probe), WAKE_PAUSE + MINUTE);
    answer((struct reply)STATUS(200));
    finish("a sleep", "/livez /livez WOKE /livez ALIVE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_what_counts_as_dead),
        cmocka_unit_test(test_after_a_sleep_only_a_new_answer_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
