/* A group goes through the same stages as one workload: followed, condemned, recovering. */
#include <stdlib.h>

#include "core/base/text.h"
#include "core/ops/wait/wait_members.h"

struct followed_group *wait_group_new(const struct wait_request *request, const struct group *which)
{
    static const struct wait_condition observed = { FOR_OBSERVED, .text = "observed" };
    struct followed_group *group = xcalloc(1, sizeof *group);
    struct wait_condition *own = NULL;
    group->read = (struct group_read){ which, request->feeds, .with_logs = true };
    resource_set_add(&group->read.also, RES_WARNINGS);
    resource_set_add(&group->read.also, RES_EVENTS);
    group->rules = request->rules;
    group->rules.condition_count = 0;
    for (size_t i = 0; i < request->rules.condition_count; i++) {
        const struct wait_condition *condition = &request->rules.conditions[i];
        group->awaits_complete |= condition->type == FOR_COMPLETE;
        group->names_release |= wait_condition_is_shared(condition);
        if (!wait_condition_is_shared(condition))
            *ARENA_PUSH(&group->arena, own, group->rules.condition_count) = *condition;
    }
    group->rules.conditions = own ? own : &observed;
    group->rules.condition_count = MAX(group->rules.condition_count, 1);
    group->arrived = !group->names_release;
    return group;
}

void wait_group_free(struct followed_group *group)
{
    if (!group)
        return;
    for (size_t i = 0; i < group->count; i++) {
        account_free(&group->members[i]->account);
        gate_free(&group->members[i]->gate);
        gate_free(&group->members[i]->return_gate);
        free(group->members[i]->fault);
    }
    group_read_free(&group->read);
    map_free(&group->by_uid);
    arena_free(&group->arena);
    free(group);
}

struct group_read *wait_group_read(struct followed_group *group)
{
    return &group->read;
}

void wait_group_notice(struct wait_run *run, struct followed *target,
                       struct rollout_view *const *views, size_t count)
{
    members_see(run, target->group, views, count);
}

static void begin_abort(struct wait_run *run, struct followed *target)
{
    const struct wait_request *request = run->request;
    const struct followed_group *group = target->group;
    struct failure *failures = NULL;
    struct group_request abort = {
        .each = { ACTION_ABORT, .context = request->context, .kubeconfig = request->kubeconfig },
        .group = *group->read.group,
        .feeds = request->feeds,
        .stop_sync = request->stop_sync,
    };
    for (size_t i = 0; i < group->count; i++) {
        const struct followed_member *member = group->members[i];
        if (!member->blamed)
            continue;
        *ARENA_PUSH(&run->scratch, failures, abort.failure_count) =
            (struct failure){ member->uid, member->standing.job ? NULL : member->gate.release,
                              member->standing };
        abort.each.why = text_or(
            abort.each.why, arena_printf(&run->scratch, "%s failed", member->account.entry.label));
        const char *cause = text_or(cause_name(member->account.entry.cause), NULL);
        abort.each.reason =
            text_or(abort.each.reason, arena_printf(&run->scratch, "rolltop wait saw %s fail%s%s",
                                                    member->account.entry.label, cause ? ": " : "",
                                                    text_or(cause, "")));
    }
    abort.failures = failures;
    wait_abort_start(run, target, group_action_new(&abort));
}

void wait_group_take_abort(struct followed *target, const struct operation *abort)
{
    for (size_t i = 0; i < target->group->count; i++) {
        struct followed_member *member = target->group->members[i];
        enum member_result result = group_action_result(abort, member->uid);
        if (result == MEMBER_DONE)
            member->account.entry.abort = member->standing.job ? ABORT_RECOVERED : ABORT_WRITTEN;
        else if (result == MEMBER_NOT_DONE && member->account.entry.abort != ABORT_WRITTEN)
            member->account.entry.abort = ABORT_FAILED;
    }
}

/* Writes each member's verdict down. Those that are still open get `otherwise`. */
static void close_accounts(struct wait_run *run, struct followed *target,
                           enum wait_verdict otherwise, const char *lead)
{
    for (size_t i = 0; i < target->group->count; i++) {
        struct followed_member *member = target->group->members[i];
        struct account *account = &member->account;
        unsigned type = member->verdict.type;
        const char *words = text_or(member->verdict.words, text_or(account->entry.message, ""));
        enum wait_verdict verdict = member->skipped         ? WAIT_SKIPPED
                                    : type == GATE_PASSED   ? WAIT_PASSED
                                    : type != GATE_OPEN     ? WAIT_FAILED
                                    : member->verdict.words ? otherwise
                                                            : WAIT_UNDECIDED;
        if (verdict == WAIT_FAILED && member->fault && member->standing.ended)
            account->entry.cause = member->fault_code;
        if (verdict == WAIT_TIMED_OUT)
            words = arena_printf(&run->scratch, "%s%s", lead, wait_in_full(run, &member->verdict));
        if (verdict)
            account_close(run, account, verdict, arena_strdup(&run->scratch, words));
        if (member->view && wait_verdict_is_failure(verdict))
            wait_report(run, member->view);
    }
}

void wait_group_time_out(struct wait_run *run, struct followed *target, const char *words)
{
    account_close(run, &target->account, WAIT_TIMED_OUT, words);
}

static void time_out(struct wait_run *run, struct followed *target, const struct tally *tally)
{
    const char *lead =
        arena_printf(&run->scratch, "after %s, ", chrono_age(run->request->timeout).text);
    bool any = false;
    close_accounts(run, target, WAIT_TIMED_OUT, lead);
    for (size_t i = 0; i < target->group->count; i++)
        any |= target->group->members[i]->account.entry.verdict == WAIT_TIMED_OUT;
    if (!any)
        wait_group_time_out(
            run, target,
            arena_printf(&run->scratch, "%s%s", lead, text_or(tally->holds, "still loading")));
    target->code = ERR_TIMEOUT;
    target->stage = ENDED;
}

static void fail(struct wait_run *run, struct followed *target, const struct tally *tally)
{
    close_accounts(run, target, WAIT_UNDECIDED, "");
    if (!tally->failed)
        account_close(run, &target->account, WAIT_FAILED, tally->failure);
    target->code = ERR_FAILED;
    target->stage = ENDED;
    if (!run->request->abort_on_failure || tally->overtaken || !tally->failed)
        return;
    if (!tally->blamed) {
        wait_abort_end(run, target, false, "not aborted: the fault did not come with this release");
        return;
    }
    target->stage = CONDEMNED;
    target->deadline = run->request->timeout ? run->now + run->request->timeout : 0;
    begin_abort(run, target);
}

static void say_progress(struct wait_run *run, struct followed *target, const struct tally *tally)
{
    for (size_t i = 0; i < target->group->count; i++) {
        struct followed_member *member = target->group->members[i];
        /* One that looks complete may only be waiting for its turn. */
        bool premature = member->verdict.type == GATE_PASSED && !member->standing.job &&
                         (tally->holds || run->now < target->group->quiet_until);
        if (!member->skipped && !premature && (member->view || member->gone))
            wait_say_change(run, &member->account, &member->verdict);
    }
    wait_say_change(run, &target->account, &(struct gate_verdict){ .words = tally->holds });
}

static bool any_missing(const struct followed_group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (!group->members[i]->view && !group->members[i]->gone)
            return true;
    return false;
}

static bool follow(struct wait_run *run, struct followed *target, size_t present, bool fresh)
{
    struct followed_group *group = target->group;
    struct tally tally = members_judge(run, group, fresh);
    bool any_job = false;
    for (size_t i = 0; i < group->count; i++)
        any_job |= group->members[i]->standing.job && !group->members[i]->skipped;
    if (!present && !any_job)
        tally.failure = "it was deleted";
    bool ends = tally.failed || tally.failure || (!tally.open && !tally.holds);
    /* A record changes without a word from the feeds. */
    if (!fresh && (ends || any_missing(group) || delivery_pending(&group->record) ||
                   (tally.holds && !tally.open)))
        return true;
    if (tally.failed || tally.failure) {
        fail(run, target, &tally);
    } else if (ends) {
        say_progress(run, target, &tally);
        close_accounts(run, target, WAIT_UNDECIDED, "");
        target->stage = ENDED;
    } else if (fresh && is_late(target, run->now)) {
        time_out(run, target, &tally);
    } else {
        say_progress(run, target, &tally);
    }
    return false;
}

/* While the abort could not be sent, the release may have mended, or been replaced. */
static void judge_again(struct wait_run *run, struct followed *target)
{
    struct tally tally =
        target->sent ? (struct tally){ .blamed = 1 } : members_judge(run, target->group, true);
    if (tally.overtaken || tally.failure)
        wait_abort_end(run, target, false, "not aborted: someone else has changed the release");
    else if (is_late(target, run->now) && (tally.blamed || tally.open))
        wait_give_up(run, target, NULL, text_or(target->sequel, "it is still failing"));
    else if (tally.blamed)
        begin_abort(run, target);
    else if (!tally.open)
        wait_abort_end(run, target, false, "not aborted, because it has recovered by itself");
}

/* GATE_PASSED once it is back, and GATE_FAILED if it will not get there. */
static struct gate_verdict judge_return(struct followed_group *group,
                                        struct followed_member *member)
{
    const struct rollout_view *view = member->view;
    if (!view)
        return member->gone ? (struct gate_verdict){ GATE_FAILED, .words = "it was deleted" }
                            : (struct gate_verdict){ 0 };
    /* The feeds may not show the abort yet. */
    if (member->standing.course != COURSE_RETURNED)
        return (struct gate_verdict){ .type = text_is(member->template_id, member->gate.release) ||
                                                      !view->observed
                                                  ? GATE_OPEN
                                                  : GATE_FAILED,
                                      .words = NULL };
    if (gate_recovered(view))
        return (struct gate_verdict){
            GATE_PASSED,
            .words = arena_printf(view->arena, "back on revision %lld: %s",
                                  (long long)(view->stable ? view->stable->number : view->revision),
                                  view->message)
        };
    struct gate_rules rules = gate_rules_for_completion(&group->rules);
    struct gate_verdict verdict = { 0 };
    if (view->state != STATE_ABORTED)
        verdict = gate_look(&member->return_gate, &rules, view);
    return (struct gate_verdict){ verdict.type == GATE_FAILED ? GATE_FAILED : GATE_OPEN,
                                  view->message, .look_again = verdict.look_again };
}

static bool recover(struct wait_run *run, struct followed *target, bool fresh)
{
    size_t written = 0, open = 0, lost = 0, stopped = 0;
    for (size_t i = 0; i < target->group->count; i++) {
        struct followed_member *member = target->group->members[i];
        struct wait_entry *entry = &member->account.entry;
        stopped += member->standing.job && entry->abort;
        if (!entry->abort || member->standing.job)
            continue;
        struct gate_verdict verdict = judge_return(target->group, member);
        written++;
        open += verdict.type == GATE_OPEN;
        lost += verdict.type == GATE_FAILED;
        if (fresh)
            entry->abort = verdict.type == GATE_PASSED ? ABORT_RECOVERED : ABORT_WRITTEN;
        if (fresh || verdict.type == GATE_OPEN)
            wait_say_change(run, &member->account, &verdict);
        run->wake = chrono_sooner(run->wake, verdict.look_again);
    }
    if (open && !(fresh && is_late(target, run->now)))
        return !fresh && any_missing(target->group);
    if (!fresh)
        return true;
    if (open || lost)
        wait_abort_end(run, target, false, "aborted, but %zu of %zu did not recover", open + lost,
                       written);
    else if (written)
        wait_abort_end(run, target, false, "aborted, and %zu workload%s back", written,
                       written == 1 ? " is" : "s are");
    else
        wait_abort_end(run, target, false,
                       stopped ? "stopped, and no workload had changed"
                               : "not aborted: no workload has anything to return from");
    return false;
}

bool wait_group_judge(struct wait_run *run, struct followed *target,
                      struct rollout_view *const *views, size_t count, bool fresh)
{
    if (!fresh && target->stage == CONDEMNED)
        return true;
    if (fresh) {
        members_see(run, target->group, views, count);
        members_take_read(run, target->group, target->reading.began);
    }
    target->done = target->total = 0;
    for (size_t i = 0; i < count; i++) {
        int desired = MAX(views[i]->replicas.desired, 0);
        target->total += desired;
        target->done += MIN(MAX(views[i]->replicas.updated_available, 0), desired);
        run->wake = chrono_sooner(run->wake, views[i]->recheck_at);
    }
    if (target->stage == FOLLOWING)
        return follow(run, target, count, fresh);
    if (target->stage == RECOVERING)
        return recover(run, target, fresh);
    judge_again(run, target);
    return false;
}

void wait_group_add_entries(const struct followed *target, struct wait_outcome *outcome)
{
    for (size_t i = 0; i < target->group->count; i++) {
        const struct followed_member *member = target->group->members[i];
        struct wait_entry entry = member->account.entry;
        if (target->left_bad && member->blamed && !entry.abort)
            entry.abort = ABORT_FAILED;
        wait_add_entry(outcome, &entry);
    }
}
