/*
 * A client-side apply removes only the fields that its last manifest had, which it keeps in an
 * annotation. So it leaves for good whatever a return to an earlier template has brought back.
 */
#ifndef CORE_KUBE_LAST_APPLIED_H
#define CORE_KUBE_LAST_APPLIED_H

#include "core/json/json.h"

#define LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"

/* The workload's annotation, with the fields added that `template` brings back. NULL if none. */
const char *last_applied_with(struct arena *arena, const cJSON *workload, const cJSON *template);

#endif
