/* The ConfigMaps and Secrets that a pod template names. */
#ifndef CORE_KUBE_CONFIG_USE_H
#define CORE_KUBE_CONFIG_USE_H

#include "core/kube/resource.h"

/* They are in no catalog, so no feed or recording can hold one. */
extern const struct resource resource_config_maps, resource_secrets;

struct config_use {
    const char *name, *key; /* `key` is NULL for all of them */
    bool secret, optional;
};

struct config_uses {
    struct config_use *items; /* a name can come several times */
    size_t count;
};

/* The result borrows from the template. */
struct config_uses config_uses_of(struct arena *arena, const cJSON *template);

#endif
