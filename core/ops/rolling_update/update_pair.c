/* Which controllers a rolling update is between, and its plan in words. */
#include "core/base/text.h"
#include "core/kube/owner.h"
#include "core/kube/selector.h"
#include "core/kube/template.h"
#include "core/ops/rolling_update/update_parts.h"

static const char *uid_of(const cJSON *object)
{
    return json_string(object, "metadata.uid");
}

static const cJSON *named(const struct round *round, const char *name)
{
    JSON_EACH (controller, round->controllers)
        if (text_is(update_name(controller), name))
            return controller;
    return NULL;
}

static const cJSON *find_next(struct round *round)
{
    const cJSON *old = round->old;
    const char *prefix = arena_printf(&round->arena, "%s:", round->request->name);
    JSON_EACH (other, round->controllers)
        if (other != old && (old ? text_is(mark_source_uid(other), uid_of(old))
                                 : text_starts(json_annotation(other, MARK_SOURCE), prefix)))
            return other;
    /* kubectl takes the marks off the new controller just before it deletes the old one. */
    if (old && !json_count(old, "spec.replicas", 1) && mark_count(old, MARK_ORIGINAL, 0))
        return named(round, text_or(json_annotation(old, MARK_NEXT), round->request->new_name));
    return NULL;
}

static bool check_old(struct round *round)
{
    const struct update_request *request = round->request;
    const cJSON *old = round->old;
    if (request->uid && !text_is(request->uid, uid_of(old)))
        return error_set(&round->outcome, ERR_FAILED,
                         "rc/%s was replaced by another object of that name", request->name);
    if (json_get(old, "metadata.deletionTimestamp") && !round->next)
        return error_set(&round->outcome, ERR_FAILED, "rc/%s is being deleted", request->name);
    const cJSON *owner = owner_controller(old);
    if (owner)
        return error_set(&round->outcome, ERR_FAILED, "rc/%s belongs to %s %s; change that instead",
                         request->name, text_or(json_string(owner, "kind"), "the owner"),
                         text_or(json_string(owner, "name"), ""));
    JSON_EACH (other, round->controllers)
        if (other != round->next && text_is(mark_source_uid(old), uid_of(other)))
            return error_set(&round->outcome, ERR_FAILED,
                             "rc/%s is the new controller in an update of rc/%s. Run the command "
                             "on the old controller",
                             request->name, update_name(other));
    return true;
}

static bool pair_for_rollback(struct round *round)
{
    const cJSON *old = round->old;
    const char *name = round->request->name;
    if (!old || json_annotation(old, MARK_RENAME))
        return error_set(&round->outcome, ERR_FAILED,
                         "every pod of rc/%s was replaced already, so it is too late to roll back. "
                         "Run the update again to finish it. Then update to the earlier image",
                         name);
    int count = json_count(old, "spec.replicas", 1);
    round->desired = mark_count(old, MARK_DESIRED, count);
    if (round->next)
        round->desired = mark_count(old, MARK_ORIGINAL, round->desired);
    return true;
}

static bool pair_for_update(struct round *round)
{
    const cJSON *next = round->next;
    if (json_annotation(round->old, MARK_RENAME)) {
        round->keep_name = true;
        round->desired = mark_count(round->old, MARK_RENAME, 0);
        return update_matches(round);
    }
    round->keep_name = round->old && !round->request->new_name;
    if (next) {
        round->desired = mark_count(next, MARK_DESIRED, json_count(next, "spec.replicas", 1));
        return update_matches(round);
    }
    return update_draft(round) &&
           (!named(round, update_name(round->draft)) ||
            error_set(&round->outcome, ERR_FAILED,
                      "rc/%s exists already, and is not part of an update of rc/%s",
                      update_name(round->draft), round->request->name));
}

static bool neither_half(struct round *round)
{
    const struct update_request *request = round->request;
    round->next = request->rollback ? NULL : named(round, request->new_name);
    if (round->next && update_matches(round))
        return error_set(&round->outcome, ERR_NONE, "rc/%s has taken the place of rc/%s already",
                         request->new_name, request->name);
    return error_set(&round->outcome, ERR_FAILED,
                     "there is no ReplicationController \"%s\" in namespace %s", request->name,
                     request->namespace);
}

bool update_pair(struct round *round)
{
    const struct update_request *request = round->request;
    round->old = named(round, request->name);
    round->next = find_next(round);
    if (!round->old && !round->next)
        return neither_half(round);
    if (round->old && !check_old(round))
        return false;
    if (round->next && request->new_name && !text_is(update_name(round->next), request->new_name))
        return error_set(&round->outcome, ERR_FAILED,
                         "an update of rc/%s to rc/%s is under way; finish it, or reverse it with "
                         "--rollback",
                         request->name, update_name(round->next));
    return request->rollback ? pair_for_rollback(round) : pair_for_update(round);
}

const char *update_pod_selector(struct round *round)
{
    const cJSON *first = json_get(round->old ? round->old : round->next, "spec.selector");
    const cJSON *second = round->next ? json_get(round->next, "spec.selector") : first;
    const char *adding = json_annotation(round->old, MARK_NEW_KEY);
    cJSON *shared = cJSON_CreateObject();
    JSON_EACH (label, first)
        if (json_equal(label, json_member(second, label->string)) &&
            !text_is(label->string, adding) && !text_is(label->string, MARK_RENAME))
            json_set_member(shared, label->string, cJSON_Duplicate(label, true));
    const char *text = json_first(shared) ? selector_text(&round->arena, shared) : NULL;
    cJSON_Delete(shared);
    return text;
}

static const char *template_text(struct round *round, const cJSON *controller)
{
    struct arena *arena = &round->arena;
    const cJSON *source = json_get(controller, "spec.template");
    if (!source)
        return NULL;
    cJSON *template = json_read(arena, json_print_in(arena, source));
    template_normalise(template);
    return json_print_in(arena, template);
}

#define SAY(list, count, ...)                                                                      \
    (*ARENA_PUSH(&round->arena, plan->list, plan->count) = arena_printf(&round->arena, __VA_ARGS__))
#define CHANGE(...) SAY(changes, change_count, __VA_ARGS__)
#define WARN(...) SAY(warnings, warning_count, __VA_ARGS__)

static void plan_pace(struct round *round, struct plan *plan, const cJSON *from, const cJSON *to)
{
    millis period = round->request->period;
    CHANGE(
        "Replace the pods of rc/%s (%d now) with pods of rc/%s (%d of %d so far), one at a time.",
        update_name(from), json_count(from, "spec.replicas", 1), update_name(to),
        json_count(to, "spec.replicas", 1), round->desired);
    if (period >= SECOND)
        CHANGE("Each new pod must be available for %s before an old pod is removed.",
               chrono_age(period).text);
    /* A file lacks the server's defaults, which would all show as removed. */
    if (to == round->draft && round->request->manifest)
        return;
    plan->before = template_text(round, from);
    plan->after = template_text(round, to);
}

static void plan_forward(struct round *round, struct plan *plan)
{
    const struct update_request *request = round->request;
    const cJSON *next = round->next ? round->next : round->draft;
    if (!round->old || json_annotation(round->old, MARK_RENAME)) {
        CHANGE("Every pod is replaced already. Finish %s.",
               round->old ? "the rename" : "by removing the annotations");
        return;
    }
    if (round->old_key_value)
        CHANGE("Add the label %s=%s to the template, pods and selector of rc/%s.", request->key,
               round->old_key_value, request->name);
    CHANGE(round->next ? "Resume the update to rc/%s." : "Create rc/%s.", update_name(next));
    plan_pace(round, plan, round->old, next);
    if (round->keep_name)
        CHANGE("Rename rc/%s to rc/%s, which restarts no pod.", update_name(next), request->name);
    else
        CHANGE("Delete rc/%s.", request->name);
    if (!round->desired && json_count(round->old, "spec.replicas", 1))
        WARN("The new controller has 0 replicas. No pod will be left to serve requests.");
}

struct plan update_plan(struct round *round)
{
    const struct update_request *request = round->request;
    struct plan made = { .namespace = request->namespace }, *plan = &made;
    plan->title = arena_printf(&round->arena, "%s rc/%s",
                               request->rollback ? "Reverse the update of" : "Rolling update of",
                               request->name);
    if (!request->rollback) {
        plan_forward(round, plan);
    } else if (round->next) {
        plan_pace(round, plan, round->next, round->old);
        CHANGE("Delete rc/%s.", update_name(round->next));
    } else {
        CHANGE("Remove the annotations that an earlier update left on rc/%s.", request->name);
    }
    return made;
}
