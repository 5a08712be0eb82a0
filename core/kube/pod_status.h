/* Reads a pod the way `kubectl get pods` does. */
#ifndef CORE_KUBE_POD_STATUS_H
#define CORE_KUBE_POD_STATUS_H

#include "core/json/json.h"

struct pod_summary {
    char word[64]; /* Running, Init:0/2, CrashLoopBackOff, Terminating, ... */
    int restarts;
};

struct pod_summary pod_summarize(const cJSON *pod);
/* The condition of that type, or NULL. */
const cJSON *pod_condition(const cJSON *pod, const char *type);
bool pod_holds(const cJSON *pod, const char *type);
bool pod_finished(const cJSON *pod);
/* An init container that keeps running. */
bool pod_is_sidecar(const cJSON *pod, const char *container);

#endif
