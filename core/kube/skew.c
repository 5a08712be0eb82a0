#include "core/kube/skew.h"

/* Gateways stamp replies from a cached clock, which lags a little. */
#define SLACK (SECOND / 4)

void skew_observe(struct skew *skew, millis sent, millis received, millis date)
{
    millis low = date - received - SLACK, high = date + SECOND - MIN(sent, received) + SLACK;
    /* Bounds that contradict the earlier ones mean that a clock was set. */
    if (skew->known && low <= skew->high && high >= skew->low) {
        low = MAX(low, skew->low);
        high = MIN(high, skew->high);
    }
    *skew = (struct skew){ true, low, high };
}

millis skew_offset(const struct skew *skew)
{
    if (skew->low <= 0 && skew->high >= 0)
        return 0;
    /* A slow reply was most likely stamped just before it arrived. */
    return skew->low + MIN(skew->high - skew->low, SECOND + 2 * SLACK) / 2;
}
