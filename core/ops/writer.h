/*
 * Carries out one write. If its reply is lost, it reads the object back to learn what happened,
 * and never sends it again blindly.
 */
#ifndef CORE_OPS_WRITER_H
#define CORE_OPS_WRITER_H

#include "core/ops/operation.h"

enum write_outcome {
    WRITE_PENDING, /* carry out the effect, and step again */
    WRITE_DONE,
    WRITE_CONFLICT, /* a guard failed: the object is no longer as it was read */
    WRITE_REFUSED,  /* certainly not stored */
    WRITE_UNKNOWN,
};

/* Start from { .write = ... }, which is borrowed. */
struct writer {
    const struct write *write;
    struct error error; /* with the last three outcomes */
    int status;         /* of the write's own reply */
    int tries;
    bool lost; /* that reply never came */
};

enum write_outcome writer_step(struct writer *writer, const struct event *event, millis now,
                               struct effect *effect);

#endif
