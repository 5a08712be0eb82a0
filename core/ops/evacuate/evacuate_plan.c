/* The fate of each pod on a node, the plan that lists them, and the request that removes one. */
#include "core/base/text.h"
#include "core/kube/owner.h"
#include "core/kube/pod_status.h"
#include "core/ops/evacuate/evacuate_parts.h"

static const char *controller_kind(const cJSON *pod)
{
    const cJSON *owner = owner_controller(pod);
    return owner ? text_or(json_string(owner, "kind"), "") : NULL;
}

static bool has_emptydir(const cJSON *pod)
{
    JSON_EACH (volume, json_get(pod, "spec.volumes"))
        if (json_get(volume, "emptyDir"))
            return true;
    return false;
}

static enum fate decide(const struct evacuation_request *request, const cJSON *pod,
                        const char **why)
{
    static const char *const losses[] = {
        NULL, "nothing will replace it", "its emptyDir data is lost",
        "nothing will replace it, and its emptyDir data is lost"
    };
    static const char *const needs[] = {
        NULL, "no controller would replace it (needs --force)",
        "it has emptyDir data (needs --delete-emptydir-data)",
        "it has no controller, and has emptyDir data (needs --force and --delete-emptydir-data)"
    };
    const char *owner = controller_kind(pod);
    bool mirror = json_annotation(pod, "kubernetes.io/config.mirror");
    if (mirror || (text_is(owner, "DaemonSet") && !pod_finished(pod))) {
        *why = mirror ? "it is a mirror pod" : "it belongs to a DaemonSet";
        return FATE_SKIPPED;
    }
    if (json_get(pod, "metadata.deletionTimestamp"))
        return FATE_LEAVING;
    if (pod_finished(pod)) {
        *why = "it has finished";
        return FATE_DUE;
    }
    bool bare = !owner, data = has_emptydir(pod);
    int missing = (bare && !request->force) + 2 * (data && !request->delete_emptydir);
    *why = missing ? needs[missing] : losses[bare + 2 * data];
    return missing ? FATE_STAYS : FATE_DUE;
}

static cJSON *copy_for_placement(struct arena *arena, const cJSON *pod)
{
    static const char *const kept[] = { "metadata.namespace", "metadata.labels", "spec" };
    cJSON *copy = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT(kept); i++)
        if (json_get(pod, kept[i]))
            json_set(copy, kept[i], cJSON_Duplicate(json_get(pod, kept[i]), true));
    const char *text = json_print_in(arena, copy);
    cJSON_Delete(copy);
    return json_read(arena, text);
}

struct evacuee *evacuation_add_pod(struct evacuation *evacuation, size_t site, const cJSON *pod)
{
    struct arena *arena = &evacuation->arena;
    struct evacuee *out = ARENA_PUSH(arena, evacuation->pods, evacuation->pod_count);
    out->uid = arena_strdup(arena, text_or(json_string(pod, "metadata.uid"), ""));
    out->namespace = arena_strdup(arena, text_or(json_string(pod, "metadata.namespace"), ""));
    out->name = arena_strdup(arena, text_or(json_string(pod, "metadata.name"), ""));
    out->label = arena_printf(arena, "%s/%s", out->namespace, out->name);
    out->owner = arena_strdup(arena, json_string(owner_controller(pod), "uid"));
    out->json = copy_for_placement(arena, pod);
    out->tolerates_cordon = placement_tolerates_cordon(pod);
    out->unstarted = text_is(json_string(pod, "status.phase"), "Pending");
    out->site = site;
    out->allowance = -1;
    out->finished = pod_finished(pod);
    out->fate = decide(&evacuation->request, pod, &out->why);
    return out;
}

static void plan_pod(struct evacuation *evacuation, const struct evacuee *pod)
{
    const char *node = evacuation->sites[pod->site].name;
    if (pod->fate == FATE_STAYS)
        EVACUATION_WARN(evacuation, "%s stays on %s: %s.", pod->label, node, pod->why);
    else if (pod->fate == FATE_SKIPPED)
        EVACUATION_CHANGE(evacuation, "%s: skip %s; %s.", node, pod->label, pod->why);
    else if (pod->fate == FATE_LEAVING)
        EVACUATION_CHANGE(evacuation, "%s: wait for %s, which is terminating.", node, pod->label);
    else
        EVACUATION_CHANGE(evacuation, "%s: %s %s%s%s.", node,
                          evacuation->request.disable_eviction ? "delete" : "evict", pod->label,
                          pod->why ? "; " : "", text_or(pod->why, ""));
    if (pod->fate == FATE_DUE && pod->tolerates_cordon && pod->owner && !pod->finished)
        EVACUATION_WARN(evacuation,
                        "%s tolerates the cordon. Its replacement may land on %s again.",
                        pod->label, node);
}

static void plan_site(struct evacuation *evacuation, size_t index)
{
    const struct site *site = &evacuation->sites[index];
    bool empty = true;
    if (site->problem) {
        EVACUATION_WARN(evacuation, "Node %s is left alone: %s.", site->name, site->problem);
        return;
    }
    if (!site->cordoned)
        EVACUATION_CHANGE(evacuation,
                          "%s: cordon it. Any pod that arrives before the cordon is moved too.",
                          site->name);
    for (size_t i = 0; i < evacuation->pod_count; i++) {
        if (evacuation->pods[i].site == index) {
            plan_pod(evacuation, &evacuation->pods[i]);
            empty = false;
        }
    }
    if (site->down && !empty)
        EVACUATION_WARN(evacuation, "%s is NotReady. " DEAD_NODE_ADVICE, site->name, site->name);
    if (empty)
        EVACUATION_CHANGE(evacuation, "%s has no pods%s.", site->name,
                          evacuation->request.pod_selector ? " that match" : "");
}

void evacuation_plan(struct evacuation *evacuation)
{
    struct arena *arena = &evacuation->arena;
    evacuation->plan.title =
        evacuation->site_count == 1
            ? arena_printf(arena, "Evacuate node/%s", evacuation->sites->name)
            : arena_printf(arena, "Evacuate %zu nodes", evacuation->site_count);
    for (size_t i = 0; i < evacuation->site_count; i++)
        plan_site(evacuation, i);
    if (evacuation->request.disable_eviction)
        EVACUATION_WARN(evacuation, "Deleting pods ignores their disruption budgets.");
    if (!evacuation->request.grace_seconds)
        EVACUATION_WARN(evacuation, "With no grace period, a pod's replacement may start while "
                                    "its containers still run.");
}

struct request evacuation_removal(struct arena *arena, const struct evacuation_request *request,
                                  const struct evacuee *pod)
{
    struct removal removal = {
        RES_PODS,
        pod->namespace,
        pod->name,
        pod->uid,
        .grace_seconds = request->grace_seconds >= 0 ? &request->grace_seconds : NULL,
        .evict = !request->disable_eviction,
    };
    return write_removal(arena, &removal).request;
}
