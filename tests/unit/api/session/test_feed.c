/*
 * The feed's rules, on a fake clock. This file defines the few calls that a feed makes to the
 * network and to timers, so the linker takes these in place of the real ones.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "api/session/feed.h"
#include "api/sys/backoff.h"
#include "api/sys/steady.h"
#include "core/base/text.h"
#include "core/kinds/argo/argo.h"
#include "tests/support/fixture.h"

#define START ((millis)1767362400000)
#define POD(uid) "{'metadata':{'name':'" uid "','uid':'" uid "','resourceVersion':'8'}}"
#define LIST(items)                                                                                \
    {                                                                                              \
        200, .body = "{'metadata':{'resourceVersion':'7'},'items':[" items "]}"                    \
    }
#define PAGE(items)                                                                                \
    {                                                                                              \
        200, .body = "{'metadata':{'continue':'p2'},'items':[" items "]}"                          \
    }
#define EVENT(type, object) "{'type':'" type "','object':" object "}\n"
#define WATCH(events, ms)                                                                          \
    {                                                                                              \
        200, .body = (events), .lasts = (ms)                                                       \
    }
#define STATUS(code)                                                                               \
    {                                                                                              \
        code, .body = "{'message':'no'}"                                                           \
    }
#define BUSY(seconds)                                                                              \
    {                                                                                              \
        429, .body = "{'message':'no'}", .retry_after = (seconds)*SECOND                           \
    }
#define OPEN WATCH("", HOUR)
#define SILENCE                                                                                    \
    {                                                                                              \
        .status = -1                                                                               \
    }

struct answer {
    int status; /* 0 for a broken connection, -1 for no answer at all */
    const char *body;
    millis lasts, retry_after;
};

struct http_call {
    struct http_handler handler;
    struct answer answer;
    bool begun;
    millis ends_at;
};

static struct {
    millis now;
    struct {
        ev_timer *timer;
        millis due;
    } timers[2];
    struct http_call call;
    const struct answer *script; /* ends with an answer that has no body */
    struct store *store;
    const struct resource *resource;
    enum sync sync;
    struct buf trace;
} world;

/* Each entry starts with its time in seconds, if that has moved since the last. */
static void note(const char *what)
{
    static millis noted_at;
    if (!world.trace.len)
        noted_at = START;
    buf_separate(&world.trace, ", ");
    if (world.now != noted_at)
        buf_printf(&world.trace, "%gs ", (double)(world.now - START) / SECOND);
    noted_at = world.now;
    buf_puts(&world.trace, what);
}

millis steady_now(void)
{
    return world.now;
}

void ev_timer_stop(struct ev_loop *loop, ev_timer *w)
{
    (void)loop;
    w->active = 0;
}

void timer_after(struct ev_loop *loop, ev_timer *timer, millis delay)
{
    (void)loop;
    size_t slot = world.timers[0].timer && world.timers[0].timer != timer;
    world.timers[slot].timer = timer;
    world.timers[slot].due = world.now + delay;
    timer->active = 1;
}

millis backoff_jitter(millis below)
{
    (void)below;
    return 0;
}

/* One second for each failure, which makes the count visible in a trace. */
millis backoff_delay(int failures, millis most)
{
    return MIN(failures * SECOND, most);
}

static const char *name_of(const char *path)
{
    static const char *const names[][2] = {
        { "watch=true*resourceVersion=7", "watch from 7" },
        { "watch=true*resourceVersion=8", "watch from 8" },
        { "continue=*p2", "next page" },
        { "NotOlderThan*resourceVersion=7", "list since 7" },
        { "NotOlderThan*resourceVersion=8", "list since 8" },
        { "limit=500*resourceVersion=0", "list from cache" },
        { "?*limit=500", "list from storage" },
        { "/apis/*v1alpha1", "discover" },
    };
    for (size_t i = 0; i < COUNT(names); i++) {
        char *pattern = xasprintf("*%s", names[i][0]);
        bool matches = !fnmatch(pattern, path, 0);
        free(pattern);
        if (matches)
            return names[i][1];
    }
    return path;
}

struct http_call *http_send(struct http *http, const struct request *request,
                            const struct http_handler *handler)
{
    (void)http;
    assert_null(world.call.handler.done);
    note(name_of(request->path));
    struct answer answer = *world.script;
    if (answer.body || answer.status)
        world.script++;
    else
        answer = world.script[-1];
    world.call = (struct http_call){ *handler, answer, .ends_at = world.now + answer.lasts };
    return &world.call;
}

void http_cancel(struct http_call *call)
{
    if (call)
        call->handler.done = NULL;
}

static void on_news(void *user, enum feed_news news)
{
    static const char *const words[] = {
        [SYNC_LOADING] = "LOADING", [SYNC_LIVE] = "LIVE",           [SYNC_POLLING] = "POLLING",
        [SYNC_STALE] = "STALE",     [SYNC_FORBIDDEN] = "FORBIDDEN", [SYNC_ABSENT] = "ABSENT",
    };
    enum sync sync = store_sync(world.store, world.resource);
    (void)user;
    if (news == FEED_CUT_OFF)
        note("cut off");
    if (sync != world.sync)
        note(words[sync]);
    world.sync = sync;
}

/* Sends the body at once, and ends the call when its time is up. False if there is nothing to do.
 */
static bool serve(void)
{
    struct http_call call = world.call;
    if (!call.handler.done || call.answer.status < 0 || (call.begun && world.now < call.ends_at))
        return false;
    char *body = xstrdup(call.answer.body);
    for (char *at = body; *at; at++)
        *at = *at == '\'' ? '"' : *at;
    struct reply reply = { call.answer.status, body, strlen(body),
                           .retry_after = call.answer.retry_after };
    bool ends = call.begun;
    world.call.begun = true;
    if (!call.begun && call.handler.data && reply_ok(&reply) &&
        !(call.handler.data(call.handler.user, "", 0) &&
          (!*body || call.handler.data(call.handler.user, body, reply.len)))) {
        reply.status = 0;
        ends = true;
    }
    if (ends) {
        world.call.handler.done = NULL;
        call.handler.done(call.handler.user, &reply);
    }
    free(body);
    return true;
}

static void run_until(millis end)
{
    for (;;) {
        if (serve())
            continue;
        ev_timer *timer = NULL;
        bool open = world.call.handler.done && world.call.begun;
        millis next = open ? world.call.ends_at : end + 1;
        for (size_t i = 0; i < COUNT(world.timers); i++) {
            if (world.timers[i].timer && world.timers[i].timer->active &&
                world.timers[i].due < next) {
                timer = world.timers[i].timer;
                next = world.timers[i].due;
            }
        }
        if (next > end)
            return;
        world.now = next;
        if (timer) {
            timer->active = 0;
            timer->cb(NULL, timer, EV_TIMER);
        }
    }
}

struct scenario {
    const char *why;
    struct feed_setup setup; /* pods, unless it names another resource */
    struct answer script[8]; /* the last answer is repeated */
    millis seconds;
    const char *want;
    size_t objects;
    enum error_code code; /* of its last failure */
};

static struct feed *start(const struct scenario *scenario)
{
    struct feed_setup setup = scenario->setup;
    memset(&world, 0, sizeof world);
    world.now = START;
    world.sync = SYNC_LOADING;
    world.script = scenario->script;
    world.store = setup.store = store_new();
    world.resource = setup.resource = setup.resource ? setup.resource : RES_PODS;
    setup.path = "/things?a=b";
    setup.tell = on_news;
    return feed_start(&setup);
}

static void finish(const struct scenario *scenario, struct feed *feed)
{
    size_t objects = store_count(world.store, world.resource);
    if (!text_is(world.trace.data, scenario->want) || objects != scenario->objects ||
        feed_error(feed)->code != scenario->code)
        fail_msg("%s: got \"%s\", %zu objects and error %d", scenario->why, world.trace.data,
                 objects, feed_error(feed)->code);
    feed_free(feed);
    store_free(world.store);
    buf_free(&world.trace);
}

static void play(const struct scenario *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct feed *feed = start(&cases[i]);
        run_until(START + cases[i].seconds * SECOND);
        finish(&cases[i], feed);
    }
}

#define WATCHING "list from cache, LIVE, watch from 7"

static void test_listing(void **state)
{
    static const struct scenario cases[] = {
        { "one look",
          { .once = true },
          { LIST(POD("a")) },
          60,
          "list from cache, LIVE",
          1,
          ERR_NONE },
        { "a consistent look",
          { .once = true, .consistent = true },
          { LIST("") },
          60,
          "list from storage, LIVE",
          0,
          ERR_NONE },
        { "two pages",
          { .once = true },
          { PAGE(POD("a")), LIST(POD("b")) },
          60,
          "list from cache, next page, LIVE",
          2,
          ERR_NONE },
        { "pages that expire",
          { .once = true },
          { PAGE(POD("a")), STATUS(410), LIST(POD("b")) },
          60,
          "list from cache, next page, 1s list from storage, LIVE",
          1,
          ERR_FAILED },
        { "the same page for ever",
          { .once = true },
          { PAGE("") },
          60,
          "list from cache, next page, STALE",
          0,
          ERR_FAILED },
        { "polling",
          { .poll_interval = 5 * SECOND },
          { LIST(POD("a")), LIST("") },
          10,
          "list from cache, POLLING, 5s list since 7, 10s list since 7",
          0,
          ERR_NONE },
        { "a poll that hangs",
          { .poll_interval = 5 * SECOND },
          { LIST(POD("a")), SILENCE },
          60,
          "list from cache, POLLING, 5s list since 7, 15s STALE",
          1,
          ERR_CONNECT },
        { "a kind that is not installed",
          { .resource = RES_ROLLOUTS },
          { STATUS(404) },
          60,
          "discover, ABSENT",
          0,
          ERR_FAILED },
        { "a kind that may not be discovered",
          { .resource = RES_ROLLOUTS, .once = true },
          { STATUS(403), LIST("") },
          60,
          "discover, list from cache, LIVE",
          0,
          ERR_NONE },
    };
    (void)state;
    play(cases, COUNT(cases));
}

static void test_a_first_list_that_fails(void **state)
{
    static const struct scenario cases[] = {
        { "an error gets three tries",
          { .once = true },
          { STATUS(500) },
          60,
          "list from cache, 1s list from cache, 3s list from cache, STALE",
          0,
          ERR_FAILED },
        { "a refusal gets one",
          { .once = true },
          { STATUS(403) },
          60,
          "list from cache, FORBIDDEN",
          0,
          ERR_FAILED },
        { "a live feed asks again after a refusal",
          { 0 },
          { STATUS(403), LIST(""), OPEN },
          60,
          "list from cache, FORBIDDEN, 1s " WATCHING,
          0,
          ERR_FAILED },
        { "one look waits a minute for a busy server",
          { .once = true },
          { BUSY(20) },
          600,
          "list from cache, 20s list from cache, 40s list from cache, 60s list from cache, STALE",
          0,
          ERR_CONNECT },
        { "a live feed waits as long as it takes",
          { 0 },
          { BUSY(50), BUSY(50), BUSY(50), BUSY(3600), LIST(""), OPEN },
          600,
          "list from cache, 50s list from cache, 100s list from cache, 150s list from cache, "
          "210s " WATCHING,
          0,
          ERR_CONNECT },
        { "events are not worth the wait",
          { .resource = RES_WARNINGS, .once = true },
          { BUSY(5) },
          600,
          "list from cache, 5s list from cache, 10s list from cache, STALE",
          0,
          ERR_CONNECT },
    };
    (void)state;
    play(cases, COUNT(cases));
}

static void test_watching(void **state)
{
    static const struct scenario cases[] = {
        { "a watch goes on from its last event",
          { 0 },
          { LIST(POD("a")), WATCH(EVENT("ADDED", POD("b")), 30 * SECOND), OPEN },
          60,
          WATCHING ", 30s watch from 8",
          2,
          ERR_NONE },
        { "or from a bookmark",
          { 0 },
          { LIST(""), WATCH(EVENT("BOOKMARK", POD("b")), 30 * SECOND), OPEN },
          60,
          WATCHING ", 30s watch from 8",
          0,
          ERR_NONE },
        { "a deletion",
          { 0 },
          { LIST(POD("a")), WATCH(EVENT("DELETED", POD("a")), HOUR) },
          60,
          WATCHING,
          0,
          ERR_NONE },
        { "an expired watch lists again, and stays live",
          { 0 },
          { LIST(POD("a")), WATCH(EVENT("ERROR", "{'code':410}"), 0), LIST(""), OPEN },
          60,
          WATCHING ", list since 7, watch from 7",
          0,
          ERR_FAILED },
        { "watches that end at once",
          { 0 },
          { LIST(""), WATCH("", 0) },
          0,
          WATCHING ", watch from 7, watch from 7, STALE",
          0,
          ERR_FAILED },
        { "a watch that is not JSON",
          { 0 },
          { LIST(""), WATCH("<html>\n", HOUR), LIST(""), OPEN },
          60,
          WATCHING ", STALE, 1s list since 7, LIVE, watch from 7",
          0,
          ERR_FAILED },
        { "a broken connection keeps what was shown",
          { 0 },
          { LIST(POD("a")), { 0, .body = "" } },
          1,
          WATCHING ", STALE, cut off, 1s list since 7, cut off",
          1,
          ERR_CONNECT },
        { "a cache that is behind",
          { 0 },
          { LIST(""), STATUS(500), STATUS(504), LIST(""), OPEN },
          60,
          WATCHING ", STALE, 1s list since 7, 3s list from storage, LIVE, watch from 7",
          0,
          ERR_CONNECT },
        { "no right to watch, then the right",
          { 0 },
          { LIST(""), STATUS(403), LIST(""), OPEN },
          60,
          WATCHING ", POLLING, 2s list since 7, watch from 7, LIVE",
          0,
          ERR_NONE },
        { "a gateway that holds the stream back",
          { 0 },
          { LIST(""), SILENCE },
          3,
          WATCHING ", 3s POLLING",
          0,
          ERR_CONNECT },
    };
    (void)state;
    play(cases, COUNT(cases));
}

static void test_a_suspended_feed_is_idle_until_it_resumes(void **state)
{
    static const struct scenario scenario = {
        "suspended",
        { 0 },
        { LIST(POD("a")), OPEN, LIST(""), OPEN },
        0,
        WATCHING ", STALE, 600s list since 7, LIVE, watch from 7",
        0,
        ERR_CONNECT,
    };
    (void)state;
    struct feed *feed = start(&scenario);
    run_until(START);
    feed_suspend(feed, &(struct error){ ERR_CONNECT, "no reply" });
    run_until(START + 10 * MINUTE);
    world.now = START + 10 * MINUTE;
    feed_resume(feed);
    run_until(world.now);
    finish(&scenario, feed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_listing),
        cmocka_unit_test(test_a_first_list_that_fails),
        cmocka_unit_test(test_watching),
        cmocka_unit_test(test_a_suspended_feed_is_idle_until_it_resumes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
