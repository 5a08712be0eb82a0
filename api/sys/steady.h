/* The clock for durations. */
#ifndef API_SYS_STEADY_H
#define API_SYS_STEADY_H

#include "core/base/chrono.h"

/* It counts from some moment in the past, is never set, and runs on while the machine sleeps. */
millis steady_now(void);

#endif
