#ifndef API_SYS_BACKOFF_H
#define API_SYS_BACKOFF_H

#include <ev.h>

#include "core/base/chrono.h"

/* Doubles with each failure from a quarter of a second up to `most`, less up to a half at random.
 */
millis backoff_delay(int failures, millis most);
/* A number from 0 up to, but not including, `below`. Only good for spreading load. */
millis backoff_jitter(millis below);
/* Starts, or starts again, a timer that fires once. */
void timer_after(struct ev_loop *loop, ev_timer *timer, millis delay);

#endif
