#include "api/sys/wake.h"

#include "api/sys/steady.h"

static void look(struct ev_loop *loop, struct wake *wake)
{
    millis pause = steady_now() - wake->ran_at;
    wake->ran_at += pause;
    if (pause <= WAKE_PAUSE)
        return;
    ev_now_update(loop);
    wake->handler(wake->user, pause);
}

static void on_after_poll(struct ev_loop *loop, ev_check *watcher, int events)
{
    (void)events;
    look(loop, watcher->data);
}

/* Ctrl-Z stops the program in the middle of a turn. */
static void on_before_poll(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    (void)events;
    look(loop, watcher->data);
}

/* It only turns the loop, so that a quiet time cannot be taken for a pause. It comes on the
 * full second, so that fifty contexts cost one turn. */
static void on_pulse(struct ev_loop *loop, ev_periodic *pulse, int events)
{
    (void)loop, (void)pulse, (void)events;
}

void wake_start(struct ev_loop *loop, struct wake *wake)
{
    wake->ran_at = steady_now();
    ev_check_init(&wake->after_poll, on_after_poll);
    ev_prepare_init(&wake->before_poll, on_before_poll);
    ev_periodic_init(&wake->pulse, on_pulse, 0, 1, NULL);
    ev_set_priority(&wake->after_poll, EV_MAXPRI);
    ev_set_priority(&wake->before_poll, EV_MAXPRI);
    wake->after_poll.data = wake->before_poll.data = wake;
    ev_check_start(loop, &wake->after_poll);
    ev_prepare_start(loop, &wake->before_poll);
    ev_periodic_start(loop, &wake->pulse);
}

void wake_stop(struct ev_loop *loop, struct wake *wake)
{
    ev_check_stop(loop, &wake->after_poll);
    ev_prepare_stop(loop, &wake->before_poll);
    ev_periodic_stop(loop, &wake->pulse);
}
