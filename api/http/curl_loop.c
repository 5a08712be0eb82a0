#include "api/http/curl_loop.h"

#include <ev.h>
#include <stdlib.h>

/*
 * libcurl 7.88 can leave HTTP/2 frames in its own buffer, when one stream fills up or is cancelled,
 * and not look at them until the socket next stirs: a watch would hold back its latest event. So
 * once the sockets fall quiet it is nudged, until that yields nothing twice running.
 */
#define QUIET_SECONDS 0.015
enum { FRUITLESS_NUDGES = 2 };

/*
 * Waking for each event of a busy watch costs more than the events do. So after a long run of small
 * reads the sockets rest between reads. A lone change, a large list and a new request never wait.
 */
#define REST_SECONDS 0.04
#define TRICKLE_GAP_SECONDS 0.1
enum { TRICKLE_READS = 50, TRICKLE_BYTES = 128 << 10 };

struct socket_watch {
    ev_io io; /* first, so that a watcher is its socket_watch */
    struct socket_watch *next;
};

struct wire {
    struct ev_loop *loop;
    struct wire_events events;
    CURLM *multi;
    struct socket_watch *sockets;
    ev_timer timer, nudge, rest;
    ev_tstamp last_read;
    size_t received; /* in the read that is under way */
    int fruitless, trickle;
};

static void nudge_after(struct wire *wire, double seconds)
{
    ev_timer_stop(wire->loop, &wire->nudge);
    ev_timer_set(&wire->nudge, seconds, 0);
    ev_timer_start(wire->loop, &wire->nudge);
}

/* The wire may be gone afterwards. */
static void report(struct wire *wire)
{
    int count;
    for (const CURLMsg *message; (message = curl_multi_info_read(wire->multi, &count));)
        if (message->msg == CURLMSG_DONE)
            wire->events.ended(message->easy_handle, message->data.result);
    wire->events.moved(wire->events.user);
}

static void end_rest(struct wire *wire)
{
    ev_timer_stop(wire->loop, &wire->rest);
    for (struct socket_watch *watch = wire->sockets; watch; watch = watch->next)
        ev_io_start(wire->loop, &watch->io);
    nudge_after(wire, QUIET_SECONDS);
}

static void on_rested(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    end_rest(timer->data);
}

static void rest_if_trickling(struct wire *wire)
{
    ev_tstamp now = ev_now(wire->loop);
    bool trickles = now - wire->last_read < TRICKLE_GAP_SECONDS && wire->received < TRICKLE_BYTES;
    wire->trickle = trickles ? MIN(wire->trickle + 1, TRICKLE_READS) : 0;
    wire->last_read = now;
    if (wire->trickle < TRICKLE_READS || ev_is_active(&wire->rest))
        return;
    for (struct socket_watch *watch = wire->sockets; watch; watch = watch->next)
        ev_io_stop(wire->loop, &watch->io);
    ev_timer_stop(wire->loop, &wire->nudge);
    ev_timer_set(&wire->rest, REST_SECONDS, 0);
    ev_timer_start(wire->loop, &wire->rest);
}

static void act(struct wire *wire, curl_socket_t socket, int ready)
{
    int running;
    wire->received = 0;
    curl_multi_socket_action(wire->multi, socket, ready, &running);
    wire->fruitless = 0;
    nudge_after(wire, QUIET_SECONDS);
    if (wire->received)
        rest_if_trickling(wire);
    report(wire);
}

static void read_every_socket(struct wire *wire)
{
    /* The list changes as libcurl works. */
    struct arena arena = { 0 };
    curl_socket_t *sockets = NULL;
    size_t count = 0;
    int running;
    for (const struct socket_watch *watch = wire->sockets; watch; watch = watch->next)
        if (watch->io.events & EV_READ)
            *ARENA_PUSH(&arena, sockets, count) = watch->io.fd;
    for (size_t i = 0; i < count; i++)
        curl_multi_socket_action(wire->multi, sockets[i], CURL_CSELECT_IN, &running);
    arena_free(&arena);
}

static void on_nudge(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct wire *wire = timer->data;
    (void)loop, (void)events;

    wire->fruitless++;
    read_every_socket(wire);
    if (wire->fruitless < FRUITLESS_NUDGES)
        nudge_after(wire, 0);
    report(wire);
}

static void on_ready(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct wire *wire = watcher->data;
    (void)loop;
    act(wire, watcher->fd,
        (events & EV_READ ? CURL_CSELECT_IN : 0) | (events & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static int set_timer(CURLM *multi, long delay, void *user)
{
    struct wire *wire = user;
    (void)multi;
    ev_timer_stop(wire->loop, &wire->timer);
    if (delay >= 0) {
        /* libcurl does not ask again for a timer that fired early, so never fire early. */
        ev_now_update(wire->loop);
        ev_timer_set(&wire->timer, delay ? (double)(delay + 1) / SECOND : 0, 0);
        ev_timer_start(wire->loop, &wire->timer);
    }
    return 0;
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct wire *wire = timer->data;
    (void)loop, (void)events;
    act(wire, CURL_SOCKET_TIMEOUT, 0);
}

static void forget_socket(struct wire *wire, struct socket_watch **link)
{
    struct socket_watch *watch = *link;
    ev_io_stop(wire->loop, &watch->io);
    *link = watch->next;
    free(watch);
}

static int set_socket(CURL *easy, curl_socket_t socket, int wanted, void *user, void *unused)
{
    struct wire *wire = user;
    struct socket_watch **link = &wire->sockets;
    (void)easy, (void)unused;
    while (*link && (*link)->io.fd != socket)
        link = &(*link)->next;
    if (*link)
        forget_socket(wire, link);
    if (wanted == CURL_POLL_REMOVE || wanted == CURL_POLL_NONE)
        return 0;
    struct socket_watch *watch = xcalloc(1, sizeof *watch);
    ev_io_init(&watch->io, on_ready, socket,
               (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0));
    watch->io.data = wire;
    watch->next = wire->sockets;
    wire->sockets = watch;
    ev_io_start(wire->loop, &watch->io);
    return 0;
}

struct wire *wire_new(struct ev_loop *loop, const struct wire_events *events)
{
    struct wire *wire = xmalloc(sizeof *wire);
    *wire = (struct wire){ .loop = loop, .events = *events, .multi = curl_multi_init() };
    if (!wire->multi)
        abort();
    ev_init(&wire->timer, on_timer);
    ev_init(&wire->nudge, on_nudge);
    ev_init(&wire->rest, on_rested);
    wire->timer.data = wire->nudge.data = wire->rest.data = wire;
    curl_multi_setopt(wire->multi, CURLMOPT_SOCKETFUNCTION, set_socket);
    curl_multi_setopt(wire->multi, CURLMOPT_SOCKETDATA, wire);
    curl_multi_setopt(wire->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(wire->multi, CURLMOPT_TIMERDATA, wire);
    curl_multi_setopt(wire->multi, CURLMOPT_PIPELINING, (long)CURLPIPE_MULTIPLEX);
    return wire;
}

void wire_free(struct wire *wire)
{
    curl_multi_cleanup(wire->multi);
    while (wire->sockets)
        forget_socket(wire, &wire->sockets);
    ev_timer_stop(wire->loop, &wire->timer);
    ev_timer_stop(wire->loop, &wire->nudge);
    ev_timer_stop(wire->loop, &wire->rest);
    free(wire);
}

void wire_add(struct wire *wire, CURL *easy)
{
    wire->trickle = 0;
    if (ev_is_active(&wire->rest))
        end_rest(wire);
    if (curl_multi_add_handle(wire->multi, easy) != CURLM_OK)
        abort();
}

void wire_remove(struct wire *wire, CURL *easy)
{
    curl_multi_remove_handle(wire->multi, easy);
    wire->fruitless = 0;
    nudge_after(wire, 0);
}

void wire_received(struct wire *wire, size_t bytes)
{
    wire->received += bytes;
    wire->fruitless = 0;
}
