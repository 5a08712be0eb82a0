/* Reads a pod the way `kubectl get pods` does. */
#ifndef CORE_KUBE_POD_STATUS_H
#define CORE_KUBE_POD_STATUS_H

#include "core/json/json.h"

/* The kubelet forgives a container's crashes once it has run this long. */
#define FORGIVEN_AFTER (10 * MINUTE)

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

/* `ended` is a container's terminated state. 0 if it lacks a start or an end. */
millis container_run_length(const cJSON *ended);
/* A restarted container is suspect until it has clearly outlived its last run; 0 if it is not. */
millis container_suspect_until(const cJSON *status);
/* When its last restart stops counting against a pod that stays up; 0 if it had none. */
millis pod_quiet_at(const cJSON *pod);

#endif
