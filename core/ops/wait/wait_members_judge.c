/* The verdict on each member of a group. docs/ci.md gives these rules in words. */
#include "core/base/text.h"
#include "core/ops/wait/wait_members.h"
#include "core/release/reckon.h"

/* A Helm that was killed leaves its record pending for ever. */
#define PENDING_COUNTS_FOR (10 * MINUTE)

static millis quiet_time(const struct wait_run *run)
{
    return MAX(run->request->rules.settle, NEXT_STEP_WITHIN);
}

static bool before(struct wait_run *run, millis moment)
{
    if (run->now < moment)
        run->wake = chrono_sooner(run->wake, moment);
    return run->now < moment;
}

static bool is_named(const struct followed_group *group)
{
    return group->read.group->uid_count;
}

/* A Job that had ended before the wait began may be of the release before. */
static bool is_history(const struct followed_group *group, const struct followed_member *job,
                       bool past)
{
    return job->ended_before && !is_named(group) && (past || (group->names_release && !job->meets));
}

/* The first condition that names the release, and that no member meets; or NULL. */
static const char *awaited(const struct wait_run *run, const struct followed_group *group,
                           bool hooks_count)
{
    const struct gate_rules *rules = &run->request->rules;
    uint64_t met = 0;
    for (size_t i = 0; i < group->count; i++)
        if (!group->members[i]->skipped &&
            (hooks_count || group->members[i]->standing.hook != HOOK_BEFORE))
            met |= group->members[i]->meets;
    for (size_t i = 0; i < rules->condition_count; i++)
        if (wait_condition_is_shared(&rules->conditions[i]) && !(met >> i & 1))
            return rules->conditions[i].text;
    return NULL;
}

static bool any_workload_since(const struct followed_group *group, millis moment)
{
    for (size_t i = 0; i < group->count; i++)
        if (!group->members[i]->standing.job && group->members[i]->standing.arrived >= moment)
            return true;
    return false;
}

static bool manager_at_work(struct wait_run *run, const struct followed_group *group)
{
    return delivery_pending(&group->record) &&
           before(run, group->record.began + PENDING_COUNTS_FOR);
}

/* The release has begun, but the workloads are still those of the one before. */
static bool is_preparing(struct wait_run *run, struct followed_group *group)
{
    bool preparing = manager_at_work(run, group) && !any_workload_since(group, group->record.began);
    for (size_t i = 0; i < group->count; i++) {
        const struct standing *hook = &group->members[i]->standing;
        if (group->members[i]->skipped || is_named(group) || !standing_is_rollout_hook(hook))
            continue;
        bool first = hook->hook == HOOK_BEFORE && !any_workload_since(group, hook->arrived);
        preparing |= first && !hook->ended;
        if (hook->ended)
            group->quiet_until =
                MAX(group->quiet_until,
                    hook->ended + SECOND + (first ? quiet_time(run) : NEXT_STEP_WITHIN));
    }
    /* The workloads were read before the record, and may have changed between. */
    if (group->record.ended)
        group->quiet_until = MAX(group->quiet_until, group->record.ended + NEXT_STEP_WITHIN);
    return preparing && !group->any_changed;
}

static struct gate_verdict verdict_of(unsigned type, const char *words)
{
    return (struct gate_verdict){ .type = type, .words = words };
}

static struct gate_verdict judge_job(struct wait_run *run, struct followed_group *group,
                                     struct followed_member *job)
{
    const struct rollout_view *view = job->view;
    bool failed = job->standing.ended && job->standing.course == COURSE_FAILING;
    /* A new release may be about to replace it. */
    if (failed && job->ended_before && !is_named(group) &&
        before(run, run->began + quiet_time(run)))
        return verdict_of(GATE_OPEN, "it had failed before the wait began");
    if (failed && job->fault)
        return verdict_of(GATE_FAILED, arena_printf(&run->scratch, "%s: %s",
                                                    cause_name(job->fault_code), job->fault));
    if (failed)
        return verdict_of(GATE_FAILED, job->account.entry.message);
    if (!view && job->standing.course == COURSE_FINISHED)
        return verdict_of(GATE_PASSED, "it succeeded, and was deleted");
    if (!view && !job->gone)
        return verdict_of(GATE_OPEN, NULL);
    if (!view) {
        job->skipped = !is_named(group);
        return verdict_of(job->skipped ? GATE_PASSED : GATE_OVERTAKEN,
                          "it was deleted before it ended");
    }
    struct gate_rules rules =
        is_named(group) ? group->rules : gate_rules_for_completion(&group->rules);
    rules.settle = view->settled ? 0 : rules.settle;
    struct gate_verdict verdict = gate_look(&job->gate, &rules, view);
    if (verdict.type == GATE_OPEN && !group->awaits_complete && !is_named(group))
        verdict.type = GATE_PASSED;
    return verdict;
}

static struct gate_verdict judge_workload(struct wait_run *run, struct followed_group *group,
                                          struct followed_member *member, enum part part,
                                          bool on_hold)
{
    const struct rollout_view *view = member->view;
    if (!view && !member->gone)
        return verdict_of(GATE_OPEN, NULL);
    if (!view || view->object->deleted_by) {
        bool ours = member->changed || member->rolling;
        member->skipped = !ours;
        return verdict_of(ours ? GATE_OVERTAKEN : GATE_PASSED, "it was deleted");
    }
    if (on_hold) {
        gate_free(&member->gate);
        member->rolling = false;
        return verdict_of(GATE_OPEN, NULL);
    }
    struct gate_verdict verdict = gate_look(&member->gate, &group->rules, view);
    /* Other members have the tag, and this one is well on its old revision. That is no pass. */
    if (verdict.type == GATE_PASSED && group->names_release && group->awaits_complete &&
        member->standing.course == COURSE_RETURNED && part == PART_CHANGED &&
        group->record.began <= member->standing.ended && !member->meets)
        verdict = before(run, group->quiet_until)
                      ? verdict_of(GATE_OPEN, NULL)
                      : verdict_of(GATE_OVERTAKEN, "it was aborted, and does not run this release");
    /* Its fix may be the next thing that the release applies. */
    if (verdict.type == GATE_FAILED && !member->changed && before(run, group->quiet_until))
        verdict.type = GATE_OPEN;
    return verdict;
}

/* The manager gave up before it changed any workload, for a reason that no Job shows. */
static const char *judge_record(struct wait_run *run, const struct followed_group *group,
                                const char **holds)
{
    const struct delivery *record = &group->record;
    bool earlier = record->ended <= run->began;
    if (!text_is(record->status, "failed") || record->ended < run->now - FAILURE_COUNTS_FOR ||
        any_workload_since(group, record->began) ||
        (group->names_release && (earlier || !awaited(run, group, false))))
        return NULL;
    const char *words = arena_printf(
        &run->scratch, "its manager recorded revision %lld as failed, and no workload was changed",
        (long long)record->version);
    if (!earlier || !before(run, run->began + quiet_time(run)))
        return words;
    *holds = words;
    return NULL;
}

static struct member *reckon_members(struct wait_run *run, struct followed_group *group, bool fresh)
{
    struct member *members = arena_array(&run->scratch, group->count, sizeof *members);
    struct deliveries records = { &group->record, group->record.began != 0 };
    if (fresh && group->read.group->release && group->read.count)
        records = group_read_deliveries(&group->read, group->read.views[0]);
    for (size_t i = 0; i < group->count; i++)
        members[i].standing = group->members[i]->standing;
    reckon(members, group->count, &records, RELEASE_LATEST);
    return members;
}

static void note_arrival(struct wait_run *run, struct followed_group *group, struct tally *tally)
{
    const char *missing = awaited(run, group, true);
    /* A hook shows that the release has begun, but the manager may stop before the workloads. */
    bool delivered = is_named(group) || text_is(group->record.status, "deployed");
    const char *unapplied =
        group->awaits_complete && !delivered ? awaited(run, group, false) : NULL;
    if (!missing && !group->arrived)
        group->quiet_until = MAX(group->quiet_until, run->now + NEXT_STEP_WITHIN);
    if (missing && group->arrived)
        tally->failure =
            arena_printf(&run->scratch, "superseded: no member meets %s any more", missing);
    else if (missing)
        tally->holds = arena_printf(&run->scratch, "waiting for %s", missing);
    else if (unapplied)
        tally->holds = arena_printf(&run->scratch, "only a hook meets %s so far", unapplied);
    group->arrived |= !missing;
}

struct tally members_judge(struct wait_run *run, struct followed_group *group, bool fresh)
{
    struct tally tally = { 0 };
    const struct member *reckoned = reckon_members(run, group, fresh);
    for (size_t i = 0; i < group->count; i++)
        group->members[i]->skipped = is_history(group, group->members[i], reckoned[i].past);
    note_arrival(run, group, &tally);
    bool preparing = is_preparing(run, group) && group->awaits_complete;
    for (size_t i = 0; i < group->count; i++) {
        struct followed_member *member = group->members[i];
        member->verdict = member->skipped ? verdict_of(GATE_PASSED, "it is of an earlier release")
                          : member->standing.job
                              ? judge_job(run, group, member)
                              : judge_workload(run, group, member, reckoned[i].part,
                                               preparing || !group->arrived);
        unsigned type = member->verdict.type;
        /* A selector may cover several releases, of which none need be the latest. */
        member->blamed = type == GATE_FAILED &&
                         (reckoned[i].part != PART_UNCHANGED || !group->read.group->release) &&
                         (member->standing.job ||
                          (member->view && gate_blames_release(&member->gate, member->view)));
        tally.open += type == GATE_OPEN;
        tally.failed += type == GATE_FAILED || type == GATE_OVERTAKEN;
        tally.overtaken += type == GATE_OVERTAKEN;
        tally.blamed += member->blamed;
        run->wake = chrono_sooner(run->wake, member->verdict.look_again);
    }
    if (!tally.failed && !tally.failure && (!tally.open || !group->arrived))
        tally.failure = judge_record(run, group, &tally.holds);
    if (tally.holds || !group->awaits_complete)
        return tally;
    if (manager_at_work(run, group))
        tally.holds =
            arena_printf(&run->scratch, "its manager is still at work on revision %lld (%s)",
                         (long long)group->record.version, group->record.status);
    else if (!tally.open && before(run, group->quiet_until))
        tally.holds = "waiting a moment, in case more of the release follows";
    return tally;
}
