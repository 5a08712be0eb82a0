/* Stopping Argo CD or Flux from undoing an abort, and starting it again. */
#include "core/base/text.h"
#include "core/ops/action/planner.h"
#include "core/ops/manager/manager.h"
#include "core/rollout/sync_mark.h"

#define ANNOTATIONS "/metadata/annotations"

/* The manager's status moves its generation, so the guard is on the fields. */
static struct patch guard(const struct syncer *syncer)
{
    struct patch patch = patch_begin(syncer->object);
    patch_test(&patch, syncer->pointer);
    patch_test_key(&patch, ANNOTATIONS, SYNC_ANNOTATION);
    return patch;
}

static void mark_workload(struct planner *planner, const struct sync_mark *mark)
{
    struct patch patch = patch_begin(planner->target);
    patch_set_key(&patch, ANNOTATIONS, SYNC_ANNOTATION,
                  mark ? sync_mark_text(planner->arena, mark) : NULL);
    planner_write(planner, planner->path, &patch);
}

static bool is_synced(const struct rollout_view *view)
{
    return view->release && manager_syncs(view->release->manager);
}

static void stop(struct planner *planner, const struct syncer *syncer, const struct sync_mark *mark)
{
    const char *parent = syncer_parent_undoes(planner->arena, syncer);
    planner_change(planner, "Stop %s from syncing: set %s to %s. To undo that, use resume-sync.",
                   syncer->label, syncer->field, syncer->stop_value ? "true" : "false");
    planner_warn(planner,
                 syncer->stop_value
                     ? "While it is suspended, Flux deploys no commit, not even the fix."
                     : "Argo CD still syncs the next commit, whether or not it is the fix.");
    if (parent)
        planner_warn(planner, "The stop of %s may not last. %s.", syncer->label, parent);
    if (syncer_at_work(syncer))
        planner_warn(planner, "%s is syncing now. That run goes on, and may still undo this.",
                     syncer->label);
    struct patch patch = guard(syncer);
    patch_set(&patch, syncer->pointer, cJSON_CreateBool(syncer->stop_value));
    patch_set_key(&patch, ANNOTATIONS, SYNC_ANNOTATION, sync_mark_text(planner->arena, mark));
    planner_write(planner, syncer->path, &patch)->over = syncer->object;
}

bool plan_stop_sync(struct planner *planner)
{
    const struct rollout_view *view = planner->view;
    if (!is_synced(view))
        return planner_nothing(planner, "No sync is stopped: neither Argo CD nor Flux manages it");
    struct syncer syncer = syncer_find(&planner->fresh->others, view);
    if (!syncer.object)
        return planner_refuse(planner, "%s cannot be stopped: %s", syncer.label, syncer.problem);
    struct sync_mark mark = sync_mark_read(planner->arena, syncer.object);
    if (syncer_undoes(&syncer, view)) {
        mark = (struct sync_mark){ planner->now, planner->request->why,
                                   json_get(syncer.object, syncer.field) };
        stop(planner, &syncer, &mark);
    } else if (!mark.at || !syncer_stopped(&syncer)) {
        return planner_nothing(planner, "%s is left as it is, because it would not undo this",
                               syncer.label);
    }
    mark.was = NULL;
    if (sync_mark_read(planner->arena, planner->target).at != mark.at / SECOND * SECOND)
        mark_workload(planner, &mark);
    return planner->plan.write_count ||
           planner_nothing(planner, "%s is already stopped", syncer.label);
}

static void restore(struct planner *planner, const struct syncer *syncer,
                    const struct sync_mark *mark)
{
    struct patch patch = guard(syncer);
    /* Someone may have removed the automated policy, of which self-heal is a part. */
    if (!syncer_stopped(syncer) || !json_get(syncer->object, syncer->field)) {
        planner_change(planner, "Remove rolltop's note from %s. Someone has already changed %s.",
                       syncer->label, syncer->field);
    } else {
        planner_change(planner, "Let %s sync again: %s %s%s%s.", syncer->label,
                       mark->was ? "set" : "remove", syncer->field, mark->was ? " back to " : "",
                       mark->was ? json_print_in(planner->arena, mark->was) : "");
        planner_warn(planner, "It deploys what Git has now. If that is still the aborted release, "
                              "that release comes back.");
        if (cJSON_IsBool(mark->was))
            patch_set(&patch, syncer->pointer, cJSON_Duplicate(mark->was, false));
        else
            patch_remove(&patch, syncer->pointer);
    }
    patch_set_key(&patch, ANNOTATIONS, SYNC_ANNOTATION, NULL);
    planner_write(planner, syncer->path, &patch)->over = syncer->object;
}

bool plan_resume_sync(struct planner *planner)
{
    const struct rollout_view *view = planner->view;
    bool marked = json_annotation(planner->target, SYNC_ANNOTATION);
    struct syncer syncer = { 0 };
    if (is_synced(view))
        syncer = syncer_find(&planner->fresh->others, view);
    if (is_synced(view) && !syncer.object)
        return planner_refuse(planner, "%s cannot be read: %s", syncer.label, syncer.problem);
    struct sync_mark mark = sync_mark_read(planner->arena, syncer.object);
    if (mark.at)
        restore(planner, &syncer, &mark);
    else if (marked)
        planner_change(planner,
                       "Remove the note that syncing is stopped. rolltop's stop has ended.");
    if (marked)
        mark_workload(planner, NULL);
    return planner->plan.write_count || planner_nothing(planner, "rolltop has not stopped %s",
                                                        text_or(syncer.label, "any sync of it"));
}
