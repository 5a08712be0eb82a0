#include "core/ops/wait/gate.h"

#include <stdlib.h>

#include "core/base/text.h"
#include "core/rollout/abort_mark.h"
#include "core/rollout/view_build.h"

/* How long a verdict waits for the log line that explains it. */
#define LOG_GRACE (2 * SECOND)

void gate_free(struct gate *gate)
{
    free(gate->release);
    *gate = (struct gate){ 0 };
}

static struct gate_verdict verdict(unsigned type, const char *words)
{
    return (struct gate_verdict){ .type = type, .words = words };
}

static const char *describe(const struct rollout_view *view)
{
    const struct cause *root = view_root_cause(view);
    bool troubled = view->state <= STATE_DEGRADED || (root && root->code == CAUSE_ANALYSIS_FAILED);
    return view_printf(view, "%s: %s", state_name(view->state),
                       root && troubled ? root->message : view->message);
}

/* Some controllers abort by themselves, and keep the bad template: that is final. */
static bool left_aborted(const struct rollout_view *view)
{
    struct abort_mark mark = abort_mark_read(view);
    return view->state == STATE_ABORTED && !abort_mark_current(&mark, view);
}

static struct gate_verdict overtaken(const struct gate *gate, const struct rollout_view *view)
{
    const struct revision *current = view->current;
    bool back = false;
    for (size_t i = 0; current && i < view->revision_count; i++)
        back |= view->revisions[i].template && view->revisions[i].created >= current->created &&
                text_is(view->revisions[i].template->id, gate->release) &&
                (view->revisions[i].created > current->created || current->steady);
    return verdict(GATE_OVERTAKEN,
                   view_printf(view, "%s by someone else; the template now has %s",
                               back ? "rolled back" : "superseded", view->source->images[0]));
}

/* Returns GATE_OPEN with no words once the release that is meant is the current one. */
static struct gate_verdict find_release(struct gate *gate, const struct gate_rules *rules,
                                        const struct rollout_view *view)
{
    if (gate->release && view->source && !text_is(gate->release, view->source->id))
        return overtaken(gate, view);
    for (size_t i = 0; !gate->release && i < rules->condition_count; i++) {
        const struct wait_condition *condition = &rules->conditions[i];
        if (!wait_condition_names_release(condition) || wait_condition_holds(condition, view))
            continue;
        if (condition->type == FOR_REVISION && view->revision > condition->number)
            return verdict(GATE_OVERTAKEN, view_printf(view, "superseded: it is at revision %lld",
                                                       (long long)view->revision));
        return verdict(GATE_OPEN, view_printf(view, "waiting for %s", condition->text));
    }
    if (!gate->release && view->source)
        gate->release = xstrdup(view->source->id);
    return verdict(GATE_OPEN, NULL);
}

/* How old a view may be without being stale. */
static millis lag_of(const struct gate_rules *rules, const struct rollout_view *view)
{
    RESOURCE_EACH (id)
        if (id->shows_progress && resource_set_has(view->wants, id) &&
            store_sync(view->store, id) == SYNC_POLLING)
            return rules->poll_interval;
    return 0;
}

/* A crashing container can look ready between crashes, so the new pods must stay up a while. */
static millis settled_at(struct gate *gate, const struct gate_rules *rules,
                         const struct rollout_view *view)
{
    gate->complete_since = chrono_sooner(gate->complete_since, view->now);
    millis latest = view->pods_known ? 0 : gate->complete_since;
    for (size_t i = 0; i < view->pod_count; i++)
        if (view->pods[i].available && view->pods[i].revision == view->current)
            latest = MAX(latest, view->pods[i].object->pod->ready_since + SECOND);
    /* A node whose clock runs ahead must not hold the wait up. */
    millis at = MIN(latest, gate->complete_since) + rules->settle;
    return at > gate->complete_since ? at + lag_of(rules, view) : at;
}

static struct gate_verdict look_for_pass(struct gate *gate, const struct gate_rules *rules,
                                         const struct rollout_view *view)
{
    bool complete = false;
    for (size_t i = 0; i < rules->condition_count; i++) {
        complete |= rules->conditions[i].type == FOR_COMPLETE;
        if (!wait_condition_holds(&rules->conditions[i], view)) {
            gate->complete_since = 0;
            return verdict(GATE_OPEN, NULL);
        }
    }
    if (!complete)
        return verdict(GATE_PASSED, view_printf(view, "%s holds", rules->conditions[0].text));
    millis at = settled_at(gate, rules, view);
    if (view->now < at)
        return (struct gate_verdict){ GATE_OPEN,
                                      view_printf(view, "rolled out; its pods must stay up for %s",
                                                  chrono_age(rules->settle).text),
                                      at };
    return verdict(GATE_PASSED, view_printf(view, "complete: %s", view->message));
}

static const struct cause *fatal_cause(const struct rollout_view *view)
{
    for (size_t i = 0; i < view->cause_count; i++)
        if (!view->causes[i].old && view->causes[i].fatal)
            return &view->causes[i];
    return NULL;
}

static struct gate_verdict look_for_failure(struct gate *gate, const struct gate_rules *rules,
                                            const struct rollout_view *view)
{
    const struct budget *budget = &view->budget;
    if (rules->check_budget && budget->breached)
        return verdict(
            GATE_FAILED,
            view_printf(view, "budget breached: %d available (at least %d), %d pod%s (at most %d)",
                        budget->available, budget->min_available, budget->pods,
                        text_plural(budget->pods), budget->max_pods));
    const struct cause *root = view_root_cause(view);
    if (view->state == STATE_FAILED)
        return verdict(GATE_FAILED, view_printf(view, "the controller gave up: %s",
                                                root ? root->message : view->message));
    if (left_aborted(view))
        return verdict(GATE_FAILED, describe(view));
    bool early = rules->fail_fast;
    for (size_t i = 0; i < rules->condition_count; i++)
        early &= !wait_condition_expects_failure(&rules->conditions[i]);
    /* A controller that has called it complete will give no other verdict. */
    const struct cause *cause = early || view->settled ? fatal_cause(view) : NULL;
    gate->fault_since = cause ? chrono_sooner(gate->fault_since, view->now) : 0;
    if (!cause)
        return verdict(GATE_OPEN, describe(view));
    millis lasts = rules->settle ? rules->settle + lag_of(rules, view) : 0;
    millis at = gate->fault_since + MAX(lasts, cause->log_pod && !cause->log_known ? LOG_GRACE : 0);
    if (view->now < at)
        return (struct gate_verdict){ GATE_OPEN, describe(view), at };
    return verdict(GATE_FAILED,
                   view_printf(view, "%s: %s", cause_name(cause->code), cause->message));
}

struct gate_verdict gate_look(struct gate *gate, const struct gate_rules *rules,
                              const struct rollout_view *view)
{
    if (view->stale) {
        gate->complete_since = 0;
        return verdict(GATE_OPEN, "the cluster cannot be seen at the moment");
    }
    struct gate_verdict found = find_release(gate, rules, view);
    if (found.words || view->loading)
        return found;
    if (view->stable && view->stable != view->current)
        gate->stable = view->stable->number;
    gate->saw_rollout |= !view->settled || view->now - view->since < rules->settle + MINUTE;
    found = look_for_pass(gate, rules, view);
    if (!found.words)
        return look_for_failure(gate, rules, view);
    gate->fault_since = 0;
    return found;
}

bool gate_recovered(const struct rollout_view *view)
{
    if (view->stale || view->loading)
        return false;
    bool given_up = left_aborted(view) || (view->state == STATE_FAILED && view->stable &&
                                           view->stable->roles & ROLE_ACTIVE);
    if (given_up)
        return !view->stable || view->stable->available >= view->replicas.desired;
    return wait_condition_holds(&(struct wait_condition){ .type = FOR_COMPLETE }, view);
}
