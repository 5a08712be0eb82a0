/* What is wrong with one pod. docs/causes.md states these rules for operators. */
#ifndef CORE_ROLLOUT_SYMPTOM_H
#define CORE_ROLLOUT_SYMPTOM_H

#include "core/rollout/view.h"

struct symptom {
    enum cause_code code;
    const char *detail; /* the same for like pods, so it names no pod */
    const char *evidence, *advice;
    const char *hint; /* with no fault yet: what the pod waits for */
    bool fatal;
    /* If a container keeps ending: */
    const char *container;
    millis run_length;
    bool log_previous;
    bool from_birth; /* it restarts often enough to have done so since the pod was made */
};

/* `patience` is how long a sound pod of this workload may take to start, if that is known. */
struct symptom symptom_of(struct rollout_view *view, const struct object *pod, millis patience);

#endif
