/* The things that the API lists, and which of their fields rolltop reads. */
#ifndef CORE_KUBE_RESOURCE_H
#define CORE_KUBE_RESOURCE_H

#include "core/base/arena.h"

enum resource_id {
    RES_DEPLOYMENTS,
    RES_STATEFULSETS,
    RES_DAEMONSETS,
    RES_ROLLOUTS,
    RES_DEPLOYMENT_CONFIGS,
    RES_REPLICATION_CONTROLLERS,
    RES_REPLICA_SETS,
    RES_CONTROLLER_REVISIONS,
    RES_PODS,
    RES_WARNINGS, /* events of type Warning */
    RES_EVENTS,   /* the other events, but not those about pods */
    RES_ANALYSIS_RUNS,
    RES_SERVICES,
    RES_POD_TEMPLATES,
    RES_AUTOSCALERS,
    RES_NODES,
    RES_NAMESPACES,
    RES_LOG_TAILS, /* not an API resource: a container's last log line, kept like an object */
    RES_COUNT
};

#define RES_BIT(id) (1U << (id))

struct resource {
    const char *name;        /* unique, and fixed for good: recordings use it */
    const char *plural;      /* in paths; NULL if the API has no such thing */
    const char *kind;        /* as in an object */
    const char *api_version; /* as in an object */
    const char *fields;      /* what is kept of an item, as a mask for scan.h */
    const char *template;    /* the path of its pod template, or NULL */
    const char *filter;      /* a field selector that every list carries, or NULL */
    bool cluster_scoped;
    bool optional; /* not every cluster serves it */
};

extern const struct resource resources[RES_COUNT];

/* Both return RES_COUNT if there is none. `type` is the item's own, and matters for events only. */
enum resource_id resource_named(const char *name);
enum resource_id resource_of(const char *api_version, const char *kind, const char *type);

/* Appends /api/v1 or /apis/GROUP/VERSION. */
void resource_put_group(struct buf *out, enum resource_id id);
/* A NULL namespace is all of them; a NULL name is the collection. */
char *resource_path(struct arena *arena, enum resource_id id, const char *namespace,
                    const char *name);
/* The collection with a query, to which more can be added after "&". Selectors may be NULL. */
char *resource_query(struct arena *arena, enum resource_id id, const char *namespace,
                     const char *labels, const char *fields);

#endif
