/* Pod templates, each kept once however many objects share it. */
#ifndef CORE_TEMPLATE_H
#define CORE_TEMPLATE_H

#include "core/json.h"
#include "core/map.h"

/* Within one store, equal templates are the same pointer. */
struct pod_template {
    const char *json; /* whole, with sorted keys, less the labels that controllers add */
    const char **containers, **images;    /* init containers come last */
    unsigned container_count, init_count; /* the first includes the second */
    unsigned references;
};

/* Start from { 0 }. */
struct template_pool {
    struct map by_json;
};

/*
 * Leaves what a person wrote, so that a revision's template equals the one that it was made from.
 * `tree` is an arena tree.
 */
void template_normalise(cJSON *tree);
/* Takes out what Argo or OpenShift added to the template of `owner`, one of their revisions. */
void template_strip_injected(cJSON *tree, const cJSON *owner);
/* Normalises `tree`. Each result is released once. */
const struct pod_template *template_intern(struct template_pool *pool, cJSON *tree);
void template_release(struct template_pool *pool, const struct pod_template *template);

#endif
