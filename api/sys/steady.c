#include "api/sys/steady.h"

#include <time.h>

/* Linux's monotonic clock stands still in a suspend. macOS's does not. */
#ifdef CLOCK_BOOTTIME
#define STEADY_CLOCK CLOCK_BOOTTIME
#else
#define STEADY_CLOCK CLOCK_MONOTONIC
#endif

millis steady_now(void)
{
    struct timespec now;
    clock_gettime(STEADY_CLOCK, &now);
    return (millis)now.tv_sec * SECOND + now.tv_nsec / 1000000;
}
