#include "core/ops/manager/manager.h"

#include "core/base/text.h"
#include "core/rollout/kind.h"

static const struct resource secrets = { .plural = "secrets", .api_version = "v1" };
static const struct resource applications = { .plural = "applications",
                                              .api_version = "argoproj.io/v1alpha1" };

struct deliveries manager_helm_records(struct fetcher *fetcher, const struct membership *release)
{
    struct arena *arena = &fetcher->arena;
    if (!release || !release->helm_name || !release->helm_home)
        return (struct deliveries){ 0 };
    /* The metadata of other Secrets can hold their data, so the selector is never left out. */
    const char *labels = arena_printf(arena, "owner=helm,name=%s", release->helm_name);
    const struct fetched *list =
        fetcher_get(fetcher, resource_query(arena, &secrets, release->helm_home, labels, NULL),
                    MEDIA_METADATA_LIST);
    return deliveries_of_helm(arena, list ? list->object : NULL);
}

struct deliveries manager_deliveries(struct fetcher *fetcher, const struct rollout_view *view)
{
    if (view->release && view->release->manager == MANAGER_ARGO_CD)
        return deliveries_of_argo(&fetcher->arena, syncer_find(fetcher, view).object);
    return manager_helm_records(fetcher, view->release);
}

/* A hub's Application of the same name may deploy to another cluster. */
static bool deploys(const cJSON *application, const struct rollout_view *view)
{
    const cJSON *destination = json_get(application, "spec.destination");
    if (!text_starts(json_string(destination, "server"), "https://kubernetes.default.svc") &&
        !text_is(json_string(destination, "name"), "in-cluster"))
        return false;
    JSON_EACH (resource, json_get(application, "status.resources"))
        if (text_is(json_string(resource, "namespace"), view->namespace) &&
            (view->kind->ends || (text_is(json_string(resource, "kind"), view->kind->name) &&
                                  text_is(json_string(resource, "name"), view->name))))
            return true;
    return false;
}

static void find_application(struct syncer *out, struct fetcher *fetcher,
                             const struct rollout_view *view)
{
    /* The workload does not say where Argo CD is. Few may look everywhere, so try the usual too. */
    const char *const homes[] = { view->release->home, "argocd", "openshift-gitops" };
    struct arena *arena = &fetcher->arena;
    const char *name = view->release->name;
    out->label = arena_printf(arena, "Application %s", name);
    for (size_t i = 0; i < (view->release->home ? 1 : COUNT(homes)); i++) {
        const struct fetched *list = fetcher_get(
            fetcher,
            resource_query(arena, &applications, homes[i], NULL, resource_name_field(arena, name)),
            NULL);
        if (!list)
            return;
        JSON_EACH (item, json_get(list->object, "items")) {
            const char *home = text_or(json_string(item, "metadata.namespace"), "");
            if (!deploys(item, view))
                continue;
            out->object = item;
            out->label = arena_printf(arena, "Application %s/%s", home, name);
            out->path = resource_path(arena, &applications, home, name);
            return;
        }
        if (list->absent || (list->object && !i)) {
            out->problem = "no Application in this cluster deploys it. Argo CD may run in another";
            return;
        }
        out->problem = text_or(out->problem, list->refusal);
    }
}

static void find_flux_object(struct syncer *out, struct fetcher *fetcher,
                             const struct membership *release)
{
    static const struct resource kustomizations[] = {
        { .plural = "kustomizations", .api_version = "kustomize.toolkit.fluxcd.io/v1" }, { 0 }
    };
    static const struct resource helm_releases[] = {
        { .plural = "helmreleases", .api_version = "helm.toolkit.fluxcd.io/v2" },
        { .plural = "helmreleases", .api_version = "helm.toolkit.fluxcd.io/v2beta2" },
        { 0 }
    };
    struct arena *arena = &fetcher->arena;
    bool chart = release->manager == MANAGER_FLUX_HELM_RELEASE;
    out->label = arena_printf(arena, "%s %s/%s", chart ? "HelmRelease" : "Kustomization",
                              text_or(release->home, "?"), release->name);
    out->problem = release->home ? NULL : "the workload does not say in which namespace it is";
    const struct resource *version = chart ? helm_releases : kustomizations;
    for (; release->home && version->plural; version++) {
        out->path = resource_path(arena, version, release->home, release->name);
        const struct fetched *found = fetcher_get(fetcher, out->path, NULL);
        if (!found)
            return;
        out->problem = found->absent ? "it is not in this cluster" : found->refusal;
        if (json_get(found->object, "spec.kubeConfig"))
            out->problem = "the one in this cluster deploys to another";
        else
            out->object = found->object;
        if (!found->absent)
            return;
    }
}

struct syncer syncer_find(struct fetcher *fetcher, const struct rollout_view *view)
{
    struct syncer out = { .pointer = "/spec/suspend", .field = "spec.suspend", .stop_value = true };
    if (view->release->manager == MANAGER_ARGO_CD) {
        out = (struct syncer){ .pointer = "/spec/syncPolicy/automated/selfHeal",
                               .field = "spec.syncPolicy.automated.selfHeal" };
        find_application(&out, fetcher, view);
    } else {
        find_flux_object(&out, fetcher, view->release);
    }
    out.problem = out.object ? NULL : text_or(out.problem, "it is not read yet");
    return out;
}

bool syncer_stopped(const struct syncer *syncer)
{
    return json_true(syncer->object, syncer->field) == syncer->stop_value;
}

static bool is_disabled(const cJSON *workload, const char *key)
{
    return text_is(json_annotation(workload, key), "disabled") ||
           text_is(json_label(workload, key), "disabled");
}

const char *syncer_undoes(const struct syncer *syncer, const struct rollout_view *view)
{
    const cJSON *spec = json_get(syncer->object, "spec");
    if (syncer_stopped(syncer))
        return NULL;
    if (view->release->manager == MANAGER_ARGO_CD)
        return cJSON_IsFalse(json_get(spec, "syncPolicy.automated.enabled"))
                   ? NULL
                   : "Self-heal is on, so it will undo this within seconds";
    if (view->release->manager == MANAGER_FLUX_KUSTOMIZATION)
        return is_disabled(view->json, "kustomize.toolkit.fluxcd.io/reconcile")
                   ? NULL
                   : "Its next reconciliation will undo this";
    if (text_is(json_string(spec, "driftDetection.mode"), "enabled") &&
        !is_disabled(view->json, "helm.toolkit.fluxcd.io/driftDetection"))
        return "Drift detection is on, so its next reconciliation will undo this";
    bool retries = json_int(spec, "upgrade.remediation.retries", 0) ||
                   text_is(json_string(spec, "upgrade.strategy.name"), "RetryOnFailure");
    return retries ? "It retries a failed upgrade, and each try will undo this" : NULL;
}

const char *syncer_parent_undoes(struct arena *arena, const struct syncer *syncer)
{
    const cJSON *object = syncer->object;
    const cJSON *set =
        json_find(json_get(object, "metadata.ownerReferences"), "kind", "ApplicationSet");
    if (set)
        return arena_printf(arena,
                            "ApplicationSet %s owns it, and will turn self-heal on again, unless "
                            "its ignoreApplicationDifferences covers /spec/syncPolicy",
                            text_or(json_string(set, "name"), "?"));
    struct membership parent =
        membership_read(arena, object, text_or(json_string(object, "kind"), "Application"));
    /* A parent restores only the fields that Git declares. Self-heal is on only if it does. */
    bool declared = !syncer->stop_value || json_get(object, syncer->field);
    bool itself = text_is(parent.name, json_string(object, "metadata.name")) && syncer->stop_value;
    if (!manager_syncs(parent.manager) || !declared || itself)
        return NULL;
    return arena_printf(arena,
                        "%s manages it too (%s), and will set %s back as Git has it. Stop that "
                        "one as well, or change the field in Git",
                        manager_title(parent.manager), parent.name, syncer->field);
}

bool syncer_at_work(const struct syncer *syncer)
{
    const cJSON *busy =
        json_find(json_get(syncer->object, "status.conditions"), "type", "Reconciling");
    return json_get(syncer->object, "operation") || text_is(json_string(busy, "status"), "True");
}
