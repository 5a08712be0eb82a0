/* Reading the objects of Helm, Argo CD and Flux. Each answer is partial until nothing is wanted. */
#ifndef CORE_OPS_MANAGER_MANAGER_H
#define CORE_OPS_MANAGER_MANAGER_H

#include "core/ops/fetcher.h"
#include "core/release/delivery.h"
#include "core/rollout/view.h"

/* Only the metadata of Helm's Secrets is asked for. */
struct deliveries manager_helm_records(struct fetcher *fetcher, const struct membership *release);
/* Helm's, or else Argo CD's, for the release of that workload. */
struct deliveries manager_deliveries(struct fetcher *fetcher, const struct rollout_view *view);

/* An Application, a Kustomization or a HelmRelease. Its text lives in the fetcher. */
struct syncer {
    const char *label;   /* "Application argocd/shop" */
    const cJSON *object; /* NULL if it could not be read */
    const char *path;
    const char *problem; /* why not */
    /* The field that stops it, as a JSON Pointer and as a path, and the value that does. */
    const char *pointer, *field;
    bool stop_value;
};

/* For a workload whose manager syncs. */
struct syncer syncer_find(struct fetcher *fetcher, const struct rollout_view *view);
/* Its field has the value that stops it. */
bool syncer_stopped(const struct syncer *syncer);
/* How it would undo a change with no new commit, as a sentence; NULL if it would not. */
const char *syncer_undoes(const struct syncer *syncer, const struct rollout_view *view);
/* What would start it again after a stop, as a sentence; or NULL. */
const char *syncer_parent_undoes(struct arena *arena, const struct syncer *syncer);
/* It is in the middle of a run, which a stop does not end. */
bool syncer_at_work(const struct syncer *syncer);

#endif
