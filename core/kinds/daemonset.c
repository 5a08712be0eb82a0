#include "core/base/text.h"
#include "core/kinds/revisioned.h"
#include "core/ops/action/planner.h"

static void read_counts(struct rollout_view *view)
{
    const cJSON *status = json_get(view->json, "status");
    int absent = status ? 0 : UNKNOWN;
    view->replicas = (struct replicas){
        .desired = json_count(status, "desiredNumberScheduled", absent),
        .current = json_count(status, "currentNumberScheduled", absent),
        .updated = json_count(status, "updatedNumberScheduled", absent),
        .ready = json_count(status, "numberReady", absent),
        .available = json_count(status, "numberAvailable", absent),
    };
    int misplaced = json_count(status, "numberMisscheduled", 0);
    if (misplaced)
        view_add_fact(view, TONE_WARNING, "Misplaced",
                      view_printf(view, "%d pod%s on nodes that should have none", misplaced,
                                  text_plural(misplaced)));
}

/* Unlike a Deployment's, both round up. */
static void set_budget(struct rollout_view *view)
{
    const cJSON *limits = json_get(view->json, "spec.updateStrategy.rollingUpdate");
    int nodes = view->replicas.desired;
    int surge = budget_amount(json_get(limits, "maxSurge"), "0", nodes, true);
    int unavailable = budget_amount(json_get(limits, "maxUnavailable"), "1", nodes, true);
    view_set_budget(view, surge, surge || unavailable ? unavailable : 1);
}

static void summarize(struct rollout_view *view)
{
    const struct replicas *replicas = &view->replicas;
    view_read_status(view);
    read_counts(view);
    revisioned_read(view, "controller-revision-hash", NULL);
    view->complete = view->observed && replicas->updated >= replicas->desired &&
                     replicas->available >= replicas->desired && !view_old_pods(view);
    struct verdict verdict = revisioned_verdict(view);
    view_judge(view, &verdict);
    view_find_stable(view, NULL);
    if (!revisioned_on_delete(view))
        set_budget(view);
    view->pods_by_node = true;
}

static bool abort_daemonset(struct planner *planner)
{
    if (revisioned_on_delete(planner->view))
        planner_warn(
            planner,
            "Its strategy is OnDelete, so pods of the bad revision stay until you delete them.");
    return plan_abort(planner);
}

/* clang-format off */
static const struct resource daemonsets = {
    "daemonsets", "daemonsets", "DaemonSet", "apps/v1",
    .fields = WORKLOAD_FIELDS "spec{selector,template,updateStrategy,minReadySeconds},status",
    .template = "spec.template",
    .vital = true, .shows_progress = true,
};
/* clang-format on */

#define NO_PAUSE "its controller cannot be paused. Only the OnDelete strategy can hold its rollout"

static const struct kind_action actions[] = {
    { ACTION_PAUSE, .lacks = NO_PAUSE },
    { ACTION_RESUME, .lacks = NO_PAUSE },
    { ACTION_ABORT, .plan = abort_daemonset },
    { ACTION_ROLLBACK, .plan = plan_rollback },
    { ACTION_SCALE, .lacks = "it runs one pod on each node that it selects" },
    { ACTION_RESTART, .plan = plan_restart },
    { ACTION_SET_IMAGE, .plan = plan_set_image },
    { 0 },
};

const struct kind kind_daemonset = {
    .name = "DaemonSet",
    .short_name = "ds",
    .history_title = "Controller revisions",
    .resource = &daemonsets,
    .history = RES_CONTROLLER_REVISIONS,
    .summarize = summarize,
    .actions = actions,
};
