/* Moves the pods off nodes, and cordons them. See docs/evacuate.md. */
#ifndef CORE_OPS_EVACUATE_EVACUATE_H
#define CORE_OPS_EVACUATE_EVACUATE_H

#include "core/ops/operation.h"

struct evacuation_request {
    const char *const *nodes;
    size_t node_count;
    const char *node_selector; /* in place of names */
    const char *pod_selector;  /* or NULL */
    bool cordon, force, delete_emptydir, disable_eviction;
    int64_t grace_seconds; /* negative for each pod's own */
    millis poll;           /* 0 for the default */
    millis timeout;        /* 0 is none */
};

/* Both copy what they are given. */
struct operation *evacuation_new(const struct evacuation_request *request);
struct operation *cordon_new(const char *node, bool unschedulable);

/* The write that does it. */
struct write cordon_write(struct arena *arena, const char *node, bool unschedulable);

#endif
