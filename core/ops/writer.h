/*
 * The one policy for retries and lost replies. Every operation that changes a cluster follows it.
 *
 *   reply                       meaning               what follows
 *   429                         not stored            sent again after Retry-After, for a minute
 *   no reply, or 5xx            may have been stored  the cluster is read before any other write
 *   404, 409, a failed test     the object changed    the cluster is read, and a new write is made
 *   any other                   refused               the operation fails
 */
#ifndef CORE_OPS_WRITER_H
#define CORE_OPS_WRITER_H

#include "core/kube/resource.h"
#include "core/ops/operation.h"

#define BUSY_PATIENCE MINUTE

enum write_outcome {
    WRITE_PENDING, /* not settled yet */
    WRITE_DONE,
    WRITE_CONFLICT, /* a guard failed: the object is no longer as it was read */
    WRITE_REFUSED,  /* certainly not stored */
    WRITE_UNKNOWN,
};

/* The failures so far. Start from { 0 }. A success forgets all but the conflicts. */
struct attempts {
    bool patient; /* never give up on a busy or absent server: the caller has its own time-out */
    int failures, conflicts;
    millis busy_since;
    millis retry_at; /* with WRITE_PENDING */
};

/*
 * Judges the reply to a write, and describes any failure in `error`. This alone is enough for a
 * procedure that reads the cluster again before each write, since that read settles a lost reply.
 */
enum write_outcome attempts_write(struct attempts *attempts, const struct reply *reply, millis now,
                                  struct error *error);
/* Whether to send a read again, at attempts->retry_at. */
bool attempts_read_again(struct attempts *attempts, const struct reply *reply, millis now);

/* Carries out one write, and reads the object back if the reply is lost. */
struct writer {
    const struct write *write; /* borrowed; the rest starts as zero */
    struct attempts attempts;
    struct error error; /* with the last three outcomes */
    int status;         /* of the write's own reply */
    int checks;
    bool lost; /* that reply never came */
};

/* On WRITE_PENDING, carry out the effect and step again. */
enum write_outcome writer_step(struct writer *writer, const struct event *event, millis now,
                               struct effect *effect);

/* Names one object, and never a later one that has the same name. */
struct removal {
    const struct resource *resource;
    const char *namespace, *name, *uid;
    const int64_t *grace_seconds; /* NULL for the object's own */
    const char *propagation;      /* Background or Orphan; NULL for the server's default */
    bool evict;                   /* a pod, through the Eviction API */
};

struct write write_removal(struct arena *arena, const struct removal *removal);

#endif
