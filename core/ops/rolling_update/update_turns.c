/* The next write of a rolling update, or what it must wait for, from the cluster as it stands. */
#include "core/base/text.h"
#include "core/kube/owner.h"
#include "core/kube/patch.h"
#include "core/kube/pod_status.h"
#include "core/kube/resource.h"
#include "core/ops/action/planner.h"
#include "core/ops/rolling_update/update_parts.h"
#include "core/ops/writer.h"

#define ANNOTATIONS "/metadata/annotations"
#define WORDS(...) arena_printf(&round->arena, __VA_ARGS__)

/* A controller and its living pods. */
struct half {
    const cJSON *json;
    const char *name;
    int wanted, pods, ready, available;
    bool observed;
};

static const char *owner_of(const cJSON *pod)
{
    return json_string(owner_controller(pod), "uid");
}

static bool going(const cJSON *object)
{
    return json_get(object, "metadata.deletionTimestamp");
}

static bool living_pod_of(const cJSON *pod, const cJSON *controller)
{
    return !going(pod) && !pod_finished(pod) &&
           text_is(owner_of(pod), json_string(controller, "metadata.uid"));
}

static struct half count_half(const struct round *round, const cJSON *controller)
{
    struct half half = { controller, update_name(controller),
                         .wanted = json_count(controller, "spec.replicas", controller != NULL) };
    half.observed = json_int(controller, "status.observedGeneration", 0) >=
                    json_int(controller, "metadata.generation", 0);
    millis min_ready = json_count(controller, "spec.minReadySeconds", 0) * SECOND;
    JSON_EACH (pod, round->pods) {
        if (!living_pod_of(pod, controller))
            continue;
        millis since = json_time(pod_condition(pod, "Ready"), "lastTransitionTime");
        bool ready = pod_holds(pod, "Ready");
        half.pods++;
        half.ready += ready;
        half.available += ready && (!min_ready || since + min_ready <= round->now);
    }
    return half;
}

static struct turn wait_for(const char *words)
{
    return (struct turn){ TURN_WAIT, words, .done = -1 };
}

static struct turn write_of(struct request request, const char *words)
{
    return (struct turn){ TURN_WRITE, words, request, .done = -1 };
}

static const char *path_of(struct round *round, const struct resource *resource,
                           const cJSON *object)
{
    return resource_path(&round->arena, resource, round->request->namespace,
                         object ? update_name(object) : NULL);
}

static struct turn send_patch(struct round *round, const struct resource *resource,
                              const cJSON *object, struct patch *patch, const char *words)
{
    return write_of((struct request){ "PATCH", path_of(round, resource, object), MEDIA_JSON_PATCH,
                                      .body = patch_finish(patch, &round->arena) },
                    words);
}

static struct turn amend(struct round *round, const cJSON *controller, struct patch *patch,
                         const char *words)
{
    return send_patch(round, RES_REPLICATION_CONTROLLERS, controller, patch, words);
}

static struct turn send_delete(struct round *round, const struct resource *resource,
                               const cJSON *object, const char *policy, const char *words)
{
    struct removal removal = { resource, round->request->namespace, update_name(object),
                               json_string(object, "metadata.uid"), .propagation = policy };
    return write_of(write_removal(&round->arena, &removal).request, words);
}

static struct turn unmark(struct round *round, const cJSON *controller, struct patch *patch,
                          const char *words)
{
    for (const char *const *mark = update_marks; *mark; mark++)
        patch_set_key(patch, ANNOTATIONS, *mark, NULL);
    struct turn turn = amend(round, controller, patch, words);
    turn.last = !round->draft;
    return turn;
}

static struct turn tidy(struct round *round, const cJSON *controller)
{
    struct patch patch = planner_guard(controller);
    return unmark(round, controller, &patch, NULL);
}

static struct turn scale(struct round *round, const struct half *half, int count)
{
    struct patch patch = planner_guard(half->json);
    patch_set(&patch, "/spec/replicas", cJSON_CreateNumber(count));
    return amend(
        round, half->json, &patch,
        WORDS("Scaled rc/%s %s to %d", half->name, count > half->wanted ? "up" : "down", count));
}

static struct turn wait_for_controller(struct round *round, const struct half *half)
{
    return wait_for(WORDS("the controller to catch up with rc/%s", half->name));
}

/* Template, pods, selector: in that order no pod is ever outside the selector for long. */
static struct turn add_key(struct round *round)
{
    const char *key = round->request->key, *value = round->old_key_value;
    struct half old = count_half(round, round->old);
    if (!text_is(json_annotation(old.json, MARK_NEW_KEY), key) ||
        !json_label(json_get(old.json, "spec.template"), key)) {
        struct patch patch = planner_guard(old.json);
        patch_set_key(&patch, ANNOTATIONS, MARK_NEW_KEY, key);
        patch_set_key(&patch, "/spec/template/metadata/labels", key, value);
        return amend(round, old.json, &patch, WORDS("Labelled the template of rc/%s", old.name));
    }
    if (!old.observed)
        return wait_for_controller(round, &old);
    JSON_EACH (pod, round->pods) {
        if (!living_pod_of(pod, old.json) || text_is(json_label(pod, key), value))
            continue;
        struct patch patch = patch_begin(pod);
        patch_set_key(&patch, "/metadata/labels", key, value);
        return send_patch(round, RES_PODS, pod, &patch, WORDS("Labelled pod %s", update_name(pod)));
    }
    struct patch patch = planner_guard(old.json);
    patch_set_key(&patch, "/spec/selector", key, value);
    return amend(round, old.json, &patch,
                 WORDS("Added %s to the selector of rc/%s", key, old.name));
}

/* Pods that the old controller made while its key was being added, and has now let go of. */
static struct turn sweep(struct round *round, const char *key)
{
    struct half old = count_half(round, round->old);
    bool added = json_member(json_get(old.json, "spec.selector"), key);
    if (!old.observed)
        return wait_for_controller(round, &old);
    JSON_EACH (pod, added ? round->pods : NULL) {
        bool made_by_it =
            text_is(json_string(pod, "metadata.generateName"), WORDS("%s-", old.name));
        if (!json_label(pod, key) && !going(pod) &&
            (owner_of(pod) ? living_pod_of(pod, old.json) : made_by_it))
            return send_delete(
                round, RES_PODS, pod, "Background",
                WORDS("Deleted pod %s, which does not match the new selector", update_name(pod)));
    }
    struct patch patch = planner_guard(old.json);
    if (round->request->rollback && !round->next)
        return unmark(round, old.json, &patch, NULL);
    patch_set_key(&patch, ANNOTATIONS, MARK_NEW_KEY, NULL);
    return amend(round, old.json, &patch, NULL);
}

static struct turn begin(struct round *round)
{
    if (round->old_key_value)
        return add_key(round);
    /* What kubectl leaves after a rollback would be taken for this update's own counts. */
    if (mark_any(round->old))
        return tidy(round, round->old);
    const char *path = WORDS("%s%s", path_of(round, RES_REPLICATION_CONTROLLERS, NULL),
                             round->request->lenient ? "" : "?fieldValidation=Strict");
    return write_of(
        (struct request){ "POST", path, .body = json_print_in(&round->arena, round->draft) },
        WORDS("Created rc/%s", update_name(round->draft)));
}

/* The old half says where the update goes, from what count, and whether it is being reversed. */
static bool mark_direction(struct round *round, struct turn *out)
{
    const cJSON *old = round->old, *next = round->next;
    bool back = round->request->rollback;
    const char *wanted[][2] = {
        { MARK_NEXT, update_name(next) },
        { MARK_ORIGINAL,
          WORDS("%d", mark_count(old, MARK_ORIGINAL, json_count(old, "spec.replicas", 1))) },
        { MARK_DESIRED, back ? WORDS("%d", round->desired) : NULL },
        { MARK_SOURCE,
          back ? WORDS("%s:%s", update_name(next), text_or(json_string(next, "metadata.uid"), ""))
               : NULL },
    };
    bool differs = false;
    struct patch patch = planner_guard(old);
    for (size_t i = 0; i < COUNT(wanted); i++) {
        differs |=
            !text_is(text_or(json_annotation(old, wanted[i][0]), ""), text_or(wanted[i][1], ""));
        patch_set_key(&patch, ANNOTATIONS, wanted[i][0], wanted[i][1]);
    }
    *out = amend(round, old, &patch, NULL);
    return differs;
}

static struct turn wait_for_pods(struct round *round, const struct half *half)
{
    return wait_for(WORDS("pod %d of rc/%s to be available", MIN(half->available + 1, half->wanted),
                          half->name));
}

/* TURN_FINISHED once `to` is whole and `from` is empty. */
static struct turn shift(struct round *round, const struct half *from, const struct half *to,
                         bool faulty)
{
    int desired = round->desired;
    if (!from->observed || from->pods > from->wanted)
        return wait_for_controller(round, from);
    bool surplus = from->wanted && from->wanted + to->wanted > desired;
    /* A controller gives up its unready pods first, which costs no availability. */
    bool spare = surplus && from->ready < from->wanted;
    if (spare && round->request->rollback)
        return scale(round, from, from->wanted - 1);
    if (to->wanted > desired)
        return scale(round, to, desired);
    /* Old pods that were unwell before the update must not keep it from being undone. */
    if (round->request->rollback && !from->wanted && to->wanted == desired)
        return (struct turn){ .type = TURN_FINISHED };
    if (!to->observed || to->pods > to->wanted)
        return wait_for_controller(round, to);
    if (to->available < to->wanted || (faulty && to->wanted))
        return wait_for_pods(round, to);
    bool covered = to->available + MIN(from->available, from->wanted - 1) >= desired;
    if (surplus && (to->wanted || !desired) && (spare || covered)) {
        struct turn turn = scale(round, from, from->wanted - 1);
        turn.after_period = to->wanted > 0;
        return turn;
    }
    if (to->wanted < desired)
        return scale(round, to, to->wanted + 1);
    return (struct turn){ .type = TURN_FINISHED };
}

/*
 * The old controller is never absent: it takes the new spec at zero replicas, with one more label
 * in its selector so that it cannot adopt, and then delete, the pods that are about to be let go.
 */
static struct turn begin_rename(struct round *round)
{
    static const char *const copied[][2] = { { "/spec", "spec" },
                                             { "/metadata/labels", "metadata.labels" } };
    struct patch patch = planner_guard(round->old);
    cJSON *next = cJSON_Duplicate(round->next, true);
    json_set(next, "spec.replicas", cJSON_CreateNumber(0));
    json_set_member(json_get(next, "spec.selector"), MARK_RENAME, cJSON_CreateString("pending"));
    json_set_member(json_get(next, "spec.template.metadata.labels"), MARK_RENAME,
                    cJSON_CreateString("pending"));
    for (size_t i = 0; i < COUNT(copied); i++)
        if (json_get(next, copied[i][1]))
            patch_set(&patch, copied[i][0], cJSON_Duplicate(json_get(next, copied[i][1]), true));
    cJSON_Delete(next);
    patch_set_key(&patch, ANNOTATIONS, MARK_RENAME, WORDS("%d", round->desired));
    return amend(round, round->old, &patch,
                 WORDS("Renaming rc/%s to rc/%s", update_name(round->next), round->request->name));
}

static struct turn finish_rename(struct round *round)
{
    struct half old = count_half(round, round->old);
    const char *next = update_name(round->next);
    if (going(round->next))
        return wait_for(WORDS("rc/%s to release its pods", next));
    if (!old.observed)
        return wait_for_controller(round, &old);
    if (round->next)
        return send_delete(round, RES_REPLICATION_CONTROLLERS, round->next, "Orphan",
                           WORDS("Deleted rc/%s, and kept its pods", next));
    struct patch patch = planner_guard(old.json);
    patch_set_key(&patch, "/spec/selector", MARK_RENAME, NULL);
    patch_set_key(&patch, "/spec/template/metadata/labels", MARK_RENAME, NULL);
    patch_set(&patch, "/spec/replicas", cJSON_CreateNumber(round->desired));
    return unmark(round, old.json, &patch, WORDS("rc/%s adopts the pods", old.name));
}

const cJSON *update_target(const struct round *round)
{
    return round->request->rollback ? round->old : round->next;
}

/* The marks go last, so that they lead a later run to whatever is left. */
static struct turn clean_up(struct round *round, const struct half *from, const struct half *to)
{
    if (round->keep_name)
        return begin_rename(round);
    if (going(from->json))
        return wait_for(WORDS("rc/%s to be gone", from->name));
    if (from->json)
        return send_delete(round, RES_REPLICATION_CONTROLLERS, from->json, "Background",
                           WORDS("Deleted rc/%s", from->name));
    return tidy(round, to->json);
}

struct turn update_choose(struct round *round, bool target_faulty)
{
    bool back = round->request->rollback;
    const char *adding = json_annotation(round->old, MARK_NEW_KEY);
    if (json_annotation(round->old, MARK_RENAME))
        return finish_rename(round);
    if (adding && !round->old_key_value)
        return sweep(round, adding);
    if (!back && !round->next)
        return begin(round);
    if (back && !round->next && !mark_any(round->old))
        return (struct turn){ .type = TURN_FINISHED };
    struct turn turn;
    if (round->old && round->next && mark_direction(round, &turn))
        return turn;
    struct half from = count_half(round, back ? round->next : round->old);
    struct half to = count_half(round, update_target(round));
    turn = shift(round, &from, &to, target_faulty);
    if (turn.type == TURN_FINISHED)
        turn = clean_up(round, &from, &to);
    turn.done = MIN(to.available, round->desired);
    return turn;
}
