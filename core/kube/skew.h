/* How far the server's clock is from ours, learnt from Date headers of whole seconds. */
#ifndef CORE_KUBE_SKEW_H
#define CORE_KUBE_SKEW_H

#include "core/base/chrono.h"

/* Start from { 0 }. The true offset lies between the bounds. */
struct skew {
    bool known;
    millis low, high;
};

/* `date` was stamped between our moments `sent` and `received`. */
void skew_observe(struct skew *skew, millis sent, millis received, millis date);
/* The server's clock less ours; 0 while they may agree. */
millis skew_offset(const struct skew *skew);

#endif
