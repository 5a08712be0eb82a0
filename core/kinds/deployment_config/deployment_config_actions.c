/* Actions on a DeploymentConfig, as `oc rollout` makes them. */
#include "core/base/text.h"
#include "core/kinds/deployment_config/deployment_config.h"

#define ANNOTATIONS "/metadata/annotations"

static const char *path_of(const struct planner *planner, const struct revision *revision)
{
    return resource_path(planner->arena, RES_REPLICATION_CONTROLLERS, planner->view->namespace,
                         revision->name);
}

static bool ready_for(struct planner *planner, const char *what)
{
    if (planner->view->paused)
        return planner_refuse(planner, "%s is paused. Resume it before %s", planner->label, what);
    return planner->view->history_known ||
           planner_refuse(planner, "%s", planner->view->history_problem);
}

/* The images that its triggers follow, joined by commas; NULL if there are none. */
static const char *image_triggers(const struct planner *planner, bool only_automatic)
{
    struct buf names = { 0 };
    JSON_EACH (trigger, json_get(planner->target, "spec.triggers")) {
        const cJSON *params = json_get(trigger, "imageChangeParams");
        if (params && (!only_automatic || json_true(params, "automatic"))) {
            buf_separate(&names, ", ");
            buf_puts(&names, text_or(json_string(params, "from.name"), "?"));
        }
    }
    return text_or(arena_adopt(planner->arena, &names), NULL);
}

bool dc_pause(struct planner *planner)
{
    if (dc_deploying(planner->view->current))
        planner_warn(
            planner,
            "A pause does not stop the deployer that is running. To stop it, abort instead.");
    return plan_pause(planner);
}

bool dc_scale(struct planner *planner)
{
    if (planner->view->paused)
        planner_warn(planner, "It is paused. Its pods will be scaled when you resume it.");
    if (json_true(planner->target, "spec.test"))
        planner_warn(planner, "It has spec.test set, so the count applies only during a rollout.");
    return plan_scale(planner);
}

bool dc_set_image(struct planner *planner)
{
    const char *followed = image_triggers(planner, true);
    if (!followed && !json_find(json_get(planner->target, "spec.triggers"), "type", "ConfigChange"))
        planner_warn(
            planner,
            "It has no trigger for this change. The new image will not roll out until a restart.");
    if (followed)
        planner_warn(planner, "Its image trigger (%s) may put its own image back.", followed);
    return plan_set_image(planner);
}

bool dc_cancel(struct planner *planner)
{
    const struct rollout_view *view = planner->view;
    if (!view->history_known || !view->revision_count)
        return planner_refuse(planner, "%s",
                              text_or(view->history_problem, "it has never been rolled out"));
    if (planner->request->revision &&
        view_revision(view, planner->request->revision) != view->stable)
        return planner_refuse(planner, "a DeploymentConfig aborts only to its active revision. To "
                                       "return to another revision, use rollback");
    for (size_t i = 0; i < view->revision_count; i++) {
        const struct revision *revision = &view->revisions[i];
        if (!dc_deploying(revision) || dc_cancelled(revision))
            continue;
        planner_change(planner, "Cancel the rollout of revision %lld (%s).",
                       (long long)revision->number, revision->name);
        struct patch patch = planner_guard_revision(revision, DC_PHASE);
        patch_set_key(&patch, ANNOTATIONS, DC_CANCELLED, "true");
        patch_set_key(&patch, ANNOTATIONS, DC_REASON, "cancelled by the user");
        planner_write(planner, path_of(planner, revision), &patch);
    }
    if (!planner->plan.write_count)
        return planner_nothing(
            planner,
            "%s has no rollout under way to cancel. To return to an earlier revision, use rollback",
            planner->label);
    if (view->stable && view->stable->template)
        plan_describe_return(planner, view->stable);
    if (view->paused)
        planner_warn(
            planner,
            "It is paused. The active revision will be scaled back up when you resume it.");
    return true;
}

bool dc_retry(struct planner *planner)
{
    const struct rollout_view *view = planner->view;
    const struct revision *latest = view->current;
    if (!ready_for(planner, "a retry"))
        return false;
    if (!dc_in_phase(latest, "Failed"))
        return planner_refuse(
            planner, "only a failed rollout can be retried. The latest rollout of %s is %s",
            planner->label, latest ? latest->phase : "missing");
    if (!view->pods_known)
        return planner_refuse(planner, "its old deployer pod must be deleted first, but %s",
                              view->pods_problem);
    planner_change(planner, "Run the deployer of revision %lld again.", (long long)latest->number);
    for (size_t i = 0; i < view->pod_count; i++) {
        if (view->pods[i].revision == latest && view->pods[i].object->pod->helper) {
            planner_change(planner, "Delete the pod %s. Its log will be lost.",
                           view->pods[i].object->name);
            planner_delete_pod(planner, view->pods[i].object, true);
        }
    }
    struct patch patch = planner_guard_revision(latest, DC_PHASE);
    patch_set_key(&patch, ANNOTATIONS, DC_PHASE, "New");
    patch_set_key(&patch, ANNOTATIONS, DC_REASON, NULL);
    patch_set_key(&patch, ANNOTATIONS, DC_CANCELLED, NULL);
    planner_write(planner, path_of(planner, latest), &patch);
    return true;
}

/* A write whose effect, to be read back if its reply is lost, is the next version. */
static struct write *next_version(struct planner *planner)
{
    struct patch patch = planner_guard(planner->target);
    patch_test(&patch, "/status/latestVersion");
    patch_set(&patch, "/status/latestVersion",
              cJSON_CreateNumber((double)planner->view->revision + 1));
    return planner_write(planner, planner->path, &patch);
}

static struct request post(const struct planner *planner, const char *subresource, const char *kind,
                           const char *fields)
{
    struct buf body = { 0 };
    buf_printf(&body, "{\"apiVersion\":\"%s\",\"kind\":\"%s\",\"name\":",
               RES_DEPLOYMENT_CONFIGS->api_version, kind);
    json_write_string(&body, planner->view->name);
    buf_printf(&body, ",%s}", fields);
    return (struct request){ "POST",
                             arena_printf(planner->arena, "%s/%s", planner->path, subresource),
                             .body = arena_adopt(planner->arena, &body) };
}

bool dc_restart(struct planner *planner)
{
    const struct rollout_view *view = planner->view;
    const char *followed = image_triggers(planner, false);
    if (!ready_for(planner, "a restart"))
        return false;
    if (dc_deploying(view->current))
        return planner_refuse(planner,
                              "revision %lld of %s is still rolling out. Wait for it, or abort it",
                              (long long)view->revision, planner->label);
    planner_change(planner, "Roll the template out again, as revision %lld.",
                   (long long)view->revision + 1);
    if (followed)
        planner_warn(planner,
                     "This may change the image. OpenShift looks %s up again, even if that trigger "
                     "is disabled.",
                     followed);
    struct write *write = next_version(planner),
                 *by_hand = arena_take(planner->arena, sizeof *write);
    *by_hand = *write;
    write->request =
        post(planner, "instantiate", "DeploymentRequest", "\"latest\":true,\"force\":true");
    write->fallback = by_hand;
    write->falls_back_if_forbidden = true;
    return true;
}

bool dc_rollback(struct planner *planner)
{
    struct rollout_view *view = planner->view;
    if (!ready_for(planner, "a rollback"))
        return false;
    /* By default the last one that completed, not one that failed in between. */
    for (size_t i = view->revision_count; i--;)
        if (&view->revisions[i] != view->current && dc_in_phase(&view->revisions[i], "Complete"))
            view->previous = &view->revisions[i];
    const struct revision *revision = plan_choose_rollback(planner);
    const char *followed = image_triggers(planner, true);
    if (!revision)
        return false;
    plan_describe_return(planner, revision);
    if (!dc_in_phase(revision, "Complete"))
        planner_warn(planner, "Revision %lld never completed.", (long long)revision->number);
    if (followed)
        planner_warn(planner,
                     "This disables its image triggers (%s), so that they do not undo the "
                     "rollback. To enable them again, run: oc set triggers dc/%s --auto",
                     followed, view->name);
    *ARENA_PUSH(planner->arena, planner->plan.writes, planner->plan.write_count) = (struct write){
        post(planner, "rollback", "DeploymentConfigRollback",
             arena_printf(planner->arena,
                          "\"spec\":{\"from\":{},\"revision\":%lld,\"includeTemplate\":true,"
                          "\"includeTriggers\":false,"
                          "\"includeReplicationMeta\":false,\"includeStrategy\":false}",
                          (long long)revision->number)),
        .drafts = true
    };
    next_version(planner)->request = (struct request){ .method = "PUT", .path = planner->path };
    return true;
}
