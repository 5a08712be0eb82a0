#include "api/sys/backoff.h"

#include <time.h>

millis backoff_jitter(millis below)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (millis)(((uint64_t)now.tv_nsec * 0x9e3779b97f4a7c15U >> 24) % (uint64_t)MAX(below, 1));
}

millis backoff_delay(int failures, millis most)
{
    millis delay = MIN((SECOND / 4) << MIN(MAX(failures - 1, 0), 16), most);
    return delay - backoff_jitter(delay / 2);
}

void timer_after(struct ev_loop *loop, ev_timer *timer, millis delay)
{
    ev_timer_stop(loop, timer);
    ev_timer_set(timer, (double)MAX(delay, 0) / SECOND, 0);
    ev_timer_start(loop, timer);
}
