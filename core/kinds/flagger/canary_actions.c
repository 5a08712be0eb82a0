/* Actions on a Canary. Each goes to the object where it does no harm, or is refused. */
#include <string.h>

#include "core/base/text.h"
#include "core/kinds/flagger/flagger.h"
#include "core/kube/owner.h"

struct deployment {
    const cJSON *json; /* whole */
    const char *name, *path;
};

static bool fetch(struct planner *planner, const char *suffix, struct deployment *out)
{
    const char *name = canary_target_name(planner->target);
    *out = (struct deployment){ 0 };
    if (!name)
        return planner_refuse(planner, "the target of %s is no Deployment. Act on it directly",
                              planner->label);
    out->name = arena_printf(planner->arena, "%s%s", name, suffix);
    out->path = resource_path(planner->arena, RES_DEPLOYMENTS, planner->view->namespace, out->name);
    return (out->json = planner_fetch(planner, out->path));
}

static bool fetch_target(struct planner *planner, struct deployment *out)
{
    if (!fetch(planner, "", out))
        return false;
    planner_change(planner, "Write to deploy/%s, the Canary's target.", out->name);
    return true;
}

static void warn_of_analysis(struct planner *planner)
{
    if (planner->view->paused)
        planner_warn(planner, "It is suspended. Nothing happens until you resume it.");
    else if (canary_at_work(planner->view))
        planner_warn(planner, "An analysis is under way. Flagger starts again, on this change.");
    else if (!json_true(planner->target, "spec.skipAnalysis"))
        planner_warn(planner, "Flagger first analyses this change. Until it passes, the primary "
                              "runs what it runs now.");
}

static bool suspend(struct planner *planner, bool wanted)
{
    if (planner->view->paused == wanted)
        return planner_nothing(planner, wanted ? "%s is already paused" : "%s is not paused",
                               planner->label);
    planner_change(planner, wanted ? "Suspend it. Flagger takes no step until you resume it."
                                   : "Resume it. Flagger goes on.");
    if (wanted && canary_at_work(planner->view))
        planner_warn(planner, "The traffic stays as it is. Flagger will not roll back, even if "
                              "the new pods fail.");
    struct patch patch = planner_guard(planner->target);
    if (wanted)
        patch_set(&patch, "/spec/suspend", cJSON_CreateTrue());
    else
        patch_remove(&patch, "/spec/suspend");
    planner_write(planner, planner->path, &patch);
    return true;
}

static bool pause_canary(struct planner *planner)
{
    return suspend(planner, true);
}

static bool resume_canary(struct planner *planner)
{
    return suspend(planner, false);
}

/* Flagger takes the primary's template for no change, goes on, and reports a success. */
static bool refuse_to_undo(struct planner *planner)
{
    const char *hook = canary_webhook(planner->view, "rollback");
    return planner_refuse(
        planner,
        "Flagger has no abort, and would report an undone target as a success. It rolls %s back by "
        "itself when checks fail. To stop it now, %s, or release a fix with set-image",
        planner->label,
        hook ? arena_printf(planner->arena, "have its rollback webhook \"%s\" answer 200", hook)
             : "give it a rollback webhook that answers 200");
}

static bool abort_canary(struct planner *planner)
{
    const struct rollout_view *view = planner->view;
    if (canary_at_work(view))
        return refuse_to_undo(planner);
    if (view->state == STATE_FAILED && !canary_promotion_failed(view))
        return planner_nothing(planner, "Flagger has already rolled %s back", planner->label);
    return planner_refuse(planner,
                          "%s has no analysis under way. To return to an earlier revision, use "
                          "rollback",
                          planner->label);
}

static bool roll_back(struct planner *planner)
{
    struct deployment target;
    const struct revision *revision = plan_choose_rollback(planner);
    if (!revision)
        return false;
    if (!revision->number)
        return planner_refuse(planner, "%s is the primary's own, and no revision of the target",
                              revision->name);
    bool promoted = revision == planner->view->stable && !canary_promotion_failed(planner->view);
    if (promoted && canary_at_work(planner->view))
        return refuse_to_undo(planner);
    plan_describe_return(planner, revision);
    if (!fetch_target(planner, &target))
        return false;
    if (promoted)
        planner_change(planner, "The primary already runs that, so no pod changes.");
    else
        warn_of_analysis(planner);
    struct patch patch = planner_guard(target.json);
    patch_set(&patch, "/spec/template", template_tree(revision->template));
    planner_write(planner, target.path, &patch)->over = target.json;
    return true;
}

static bool scale(struct planner *planner)
{
    struct deployment primary;
    if (!fetch(planner, PRIMARY_SUFFIX, &primary))
        return false;
    if (json_get(planner->target, "spec.autoscalerRef"))
        return planner_refuse(planner,
                              "an autoscaler sets the size of %s. To move that until the next "
                              "promotion, scale deploy/%s with --with-autoscaler",
                              planner->label, primary.name);
    if (canary_at_work(planner->view))
        return planner_refuse(planner,
                              "Flagger copies the target's count to the primary at the promotion, "
                              "even a count of 0. To scale only until then, scale deploy/%s",
                              primary.name);
    int now = json_count(primary.json, "spec.replicas", 1), wanted = planner->request->replicas;
    if (now == wanted)
        return planner_nothing(planner, "%s already has %d replica%s", planner->label, now,
                               text_plural(now));
    planner_change(planner, "Scale the primary, deploy/%s, from %d to %d replica%s.", primary.name,
                   now, wanted, text_plural(wanted));
    if (!wanted)
        planner_warn(planner, "Scaling to zero stops every pod, so %s will serve nothing.",
                     planner->label);
    struct patch patch = planner_guard(primary.json);
    patch_set(&patch, "/spec/replicas", cJSON_CreateNumber(wanted));
    planner_write(planner, primary.path, &patch)->over = primary.json;
    return true;
}

static bool restart(struct planner *planner)
{
    struct deployment target;
    if (!fetch_target(planner, &target))
        return false;
    planner_change(planner, "Replace every pod, by releasing a new revision.");
    warn_of_analysis(planner);
    planner_warn(planner,
                 "To replace the serving pods at once, restart deploy/%s" PRIMARY_SUFFIX ".",
                 target.name);
    plan_restart_in(planner, target.json, target.path);
    return true;
}

static bool sets_a_promoted_image(const struct planner *planner)
{
    const struct revision *stable = planner->view->stable;
    const struct pod_template *promoted = stable ? stable->template : NULL;
    for (unsigned at = 0; promoted && at < promoted->container_count; at++)
        for (size_t i = 0; i < planner->request->image_count; i++)
            if (text_is(strchr(planner->request->images[i], '=') + 1, promoted->images[at]))
                return true;
    return false;
}

static bool set_image(struct planner *planner)
{
    struct deployment target;
    if (!fetch_target(planner, &target) ||
        !plan_images_in(planner, target.json, target.path, "/spec/template"))
        return false;
    if (canary_at_work(planner->view) && sets_a_promoted_image(planner))
        planner_warn(planner, "The primary runs that image. If nothing else differs, Flagger goes "
                              "on with this analysis, and may report it as a success.");
    else
        warn_of_analysis(planner);
    return true;
}

const struct kind_action canary_actions[] = {
    { ACTION_PAUSE, .plan = pause_canary },
    { ACTION_RESUME, .plan = resume_canary },
    { ACTION_ABORT, .plan = abort_canary },
    { ACTION_ROLLBACK, .plan = roll_back },
    { ACTION_SCALE, .plan = scale },
    { ACTION_RESTART, .plan = restart },
    { ACTION_SET_IMAGE, .plan = set_image },
    { ACTION_PROMOTE, .lacks = "Flagger promotes when the analysis passes. To have it promote "
                               "without one, set spec.skipAnalysis" },
    SYNC_ACTIONS,
    { 0 },
};

bool canary_permits(struct planner *planner)
{
    const cJSON *owner = owner_controller(planner->target);
    const struct action *action = planner->request->action;
    if (!text_starts(json_string(owner, "apiVersion"), FLAGGER_GROUP "/") ||
        !(action == ACTION_PAUSE || action == ACTION_SET_IMAGE || action->goes_back))
        return true;
    return planner_refuse(
        planner, "%s is Flagger's primary. %s. Use %s on canary/%s instead", planner->label,
        action == ACTION_PAUSE
            ? "A pause would stall its next promotion"
            : "A change would skip the analysis, and be lost at the next promotion",
        action->name, text_or(json_string(owner, "name"), "?"));
}
