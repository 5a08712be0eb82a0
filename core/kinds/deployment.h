/* Deployments, which other kinds may refer to. */
#ifndef CORE_KINDS_DEPLOYMENT_H
#define CORE_KINDS_DEPLOYMENT_H

#include "core/kube/resource.h"

extern const struct resource resource_deployments;
#define RES_DEPLOYMENTS (&resource_deployments)

#define DEPLOYMENT_REVISION "deployment.kubernetes.io/revision"
#define DEPLOYMENT_EARLIER_REVISIONS "deployment.kubernetes.io/revision-history"
#define DEPLOYMENT_HASH "pod-template-hash"

#endif
