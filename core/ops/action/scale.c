#include "core/base/text.h"
#include "core/ops/action/planner.h"
#include "core/rollout/view_build.h"

/* KEDA makes an HPA for each ScaledObject, whose own labels override those that KEDA gives it. */
static const char *scaled_object(const struct object *scaler, const cJSON *json)
{
    const char *name = json_label(json, "scaledobject.keda.sh/name");
    if (!name && text_is(json_label(json, "app.kubernetes.io/managed-by"), "keda-operator"))
        name = json_label(json, "app.kubernetes.io/part-of");
    return !name && text_starts(scaler->name, "keda-hpa-") ? scaler->name + sizeof "keda-hpa"
                                                           : name;
}

static void warn_of_autoscaler(struct planner *planner)
{
    struct rollout_view *view = planner->view;
    if (!view_needs(view, RES_AUTOSCALERS)) {
        planner_warn(planner, "Autoscalers (HPAs) cannot be read here. If one controls this "
                              "workload, it will change the replica count back.");
        return;
    }
    for (const struct object *scaler = store_first(view->store, RES_AUTOSCALERS); scaler;
         scaler = scaler->next) {
        const cJSON *json = json_read(planner->arena, scaler->json), *spec = json_get(json, "spec");
        if (!text_is(json_string(spec, "scaleTargetRef.kind"), view->kind->name) ||
            !text_is(json_string(spec, "scaleTargetRef.name"), view->name))
            continue;
        int least = json_count(spec, "minReplicas", 1);
        const char *keda = scaled_object(scaler, json);
        /* An HPA stops at zero, but KEDA itself does the step from zero. */
        if (keda && !planner->request->replicas) {
            planner_warn(
                planner,
                "KEDA scales it (ScaledObject %s). It starts pods again as soon as a "
                "trigger is active, or if minReplicaCount is above 0. To stay at zero, set "
                "autoscaling.keda.sh/paused-replicas to \"0\" on the ScaledObject.",
                keda);
            continue;
        }
        planner_warn(planner,
                     "The autoscaler (HPA) %s keeps the replica count between %d and %d. %s",
                     scaler->name, least, json_count(spec, "maxReplicas", least),
                     planner->request->replicas || !least
                         ? "It will set its own count again, usually within minutes."
                         : "At zero replicas it stops scaling, until someone sets a count again.");
    }
}

static void warn_of_rollout(struct planner *planner)
{
    const struct rollout_view *view = planner->view;
    int wanted = planner->request->replicas;
    bool under_way = !view->settled && view_old_pods(view);
    if (!wanted)
        planner_warn(
            planner, "Scaling to zero stops every pod, so %s will serve nothing.%s", planner->label,
            under_way ? " When you scale it up again, all pods will start on the new revision."
                      : "");
    else if (wanted > view->replicas.desired && view->state <= STATE_PAUSED &&
             view->state != STATE_DEGRADED && view->state != STATE_ABORTED &&
             (under_way || view_faulty(view)))
        planner_warn(planner,
                     "Scaling now also adds pods of the %s revision %lld, even during a pause. To "
                     "add only good pods, abort first.",
                     view_faulty(view) ? "bad" : "unfinished", (long long)view->revision);
}

bool plan_scale(struct planner *planner)
{
    int now = json_count(planner->target, "spec.replicas", 1), wanted = planner->request->replicas;
    if (now == wanted)
        return planner_nothing(planner, "%s already has %d replica%s", planner->label, now,
                               text_plural(now));
    planner_change(planner, "Scale from %d to %d replica%s.", now, wanted, text_plural(wanted));
    warn_of_rollout(planner);
    warn_of_autoscaler(planner);

    /* A Scale has no generation to test, and leaves out a count of zero. */
    cJSON *scale = cJSON_CreateObject();
    json_set(scale, "metadata.uid", cJSON_CreateString(planner->view->uid));
    json_set(scale, "spec", cJSON_CreateObject());
    if (now)
        json_set(scale, "spec.replicas", cJSON_CreateNumber(now));
    struct patch patch = patch_begin(scale);
    cJSON_Delete(scale);
    patch_test(&patch, "/spec/replicas");
    patch_set(&patch, "/spec/replicas", cJSON_CreateNumber(wanted));
    planner_write(planner, arena_printf(planner->arena, "%s/scale", planner->path), &patch)
        ->check_path = planner->path;
    return true;
}
