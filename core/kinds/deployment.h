/* Deployments, which other kinds may refer to. */
#ifndef CORE_KINDS_DEPLOYMENT_H
#define CORE_KINDS_DEPLOYMENT_H

#include "core/kube/resource.h"

extern const struct resource resource_deployments;
#define RES_DEPLOYMENTS (&resource_deployments)

#endif
