/* What the files of an evacuation share. */
#ifndef CORE_OPS_EVACUATE_EVACUATE_PARTS_H
#define CORE_OPS_EVACUATE_EVACUATE_PARTS_H

#include "core/ops/evacuate/evacuate.h"
#include "core/store/store.h"

enum fate {
    FATE_SKIPPED, /* it belongs on its node */
    FATE_STAYS,   /* for want of a flag */
    FATE_DUE,
    FATE_LEAVING,
    FATE_GONE,
    FATE_FAILED,
};

struct site {
    const char *name;
    const char *problem; /* why it is left alone, or NULL */
    bool cordoned;
    bool closed; /* its pods were listed after the cordon, so no more are taken on */
};

struct evacuee {
    const char *uid, *namespace, *name;
    const char *label;  /* NAMESPACE/NAME */
    const char *labels; /* as JSON, or NULL */
    size_t site;
    enum fate fate;
    const char *why; /* of its fate, or what holds it up; or NULL */
    millis retry_at;
    int errors;
    int allowance; /* how many pods its disruption budget lets go now, or -1 if none holds it */
    bool finished, finalized, seen;
};

struct evacuation {
    struct arena arena;
    struct evacuation_request request;
    struct site *sites;
    struct evacuee *pods;
    size_t site_count, pod_count;
    struct plan plan;
};

#define EVACUATION_ADD(evacuation, list, count, ...)                                               \
    (*ARENA_PUSH(&(evacuation)->arena, (evacuation)->plan.list, (evacuation)->plan.count) =        \
         arena_printf(&(evacuation)->arena, __VA_ARGS__))
#define EVACUATION_CHANGE(evacuation, ...)                                                         \
    EVACUATION_ADD(evacuation, changes, change_count, __VA_ARGS__)
#define EVACUATION_WARN(evacuation, ...)                                                           \
    EVACUATION_ADD(evacuation, warnings, warning_count, __VA_ARGS__)

/* evacuate_plan.c */
/* Adds a pod with its fate. The pointer is good until the next one is added. */
struct evacuee *evacuation_add_pod(struct evacuation *evacuation, size_t site, const cJSON *pod);
void evacuation_plan(struct evacuation *evacuation);
/* The eviction, or deletion, of that very pod. */
struct request evacuation_removal(struct arena *arena, const struct evacuation_request *request,
                                  const struct evacuee *pod);

/* evacuate_impact.c: what the moves would do to the workloads, a namespace at a time. */
struct impact {
    struct arena arena;
    struct store *store;
    const char *namespace;
    const struct resource *listing; /* NULL for the disruption budgets */
    size_t next_pod;
    bool blind; /* the plan says already that this namespace cannot be read */
};

/* The path to GET next, or NULL once every warning is in the plan. Start from { 0 }. */
const char *impact_next(struct impact *impact, struct evacuation *evacuation, millis now);
void impact_take(struct impact *impact, struct evacuation *evacuation, const struct reply *reply);
void impact_free(struct impact *impact);

#endif
