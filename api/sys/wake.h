/* Notices that the program did not run for a while: it was stopped, or the machine slept. */
#ifndef API_SYS_WAKE_H
#define API_SYS_WAKE_H

#include <ev.h>

#include "core/base/chrono.h"

/* A shorter pause goes unreported. */
#define WAKE_PAUSE (5 * SECOND)

struct wake {
    /* Called before the loop hands out anything that came meanwhile, and before it paints. */
    void (*handler)(void *user, millis pause);
    void *user;

    ev_check after_poll;
    ev_prepare before_poll;
    ev_periodic pulse;
    millis ran_at;
};

/* Set `handler` and `user` first. */
void wake_start(struct ev_loop *loop, struct wake *wake);
void wake_stop(struct ev_loop *loop, struct wake *wake);

#endif
