/*
 * The feeds say when to look, and give the lines of progress. Every verdict is given on a fresh
 * read, so that a feed which is silent or behind can delay one, but never decide it.
 */
#include <stdlib.h>

#include "core/base/text.h"
#include "core/ops/wait/wait_parts.h"

/* Feeds that have shown nothing new for this long are checked. */
#define READ_AFTER_SILENCE (30 * SECOND)
/* While the feeds are behind, reads take their place. */
#define READ_EVERY (2 * SECOND)
/* How long a request may take once the deadline has passed. */
#define LAST_READ_TAKES (3 * SECOND)

/* What the feeds, or a read, show of a target. */
struct sight {
    struct rollout_view **views; /* of a group */
    size_t count;
    struct rollout_view *one; /* of a workload by itself; NULL if it is gone */
};

static uint64_t print_of(const struct rollout_view *view)
{
    uint64_t sum = view->object->version + view->stale;
    for (size_t i = 0; i < view->revision_count; i++)
        sum += view->revisions[i].object->version;
    for (size_t i = 0; i < view->pod_count; i++)
        sum += view->pods[i].object->version;
    return sum;
}

static uint64_t fingerprint(const struct sight *sight)
{
    uint64_t sum = sight->one ? print_of(sight->one) : 0;
    for (size_t i = 0; sight->views && i < sight->count; i++)
        sum += print_of(sight->views[i]);
    return sum;
}

static struct rollout_view *view_of(void *user, const struct object *object)
{
    struct wait_run *run = user;
    return run->request->view(run->request->user, object->uid, &run->scratch, run->now);
}

static struct sight feeds_sight(struct wait_run *run, struct followed *target)
{
    const struct wait_request *request = run->request;
    struct sight sight = { 0 };
    arena_reset(&run->scratch);
    if (!target->group) {
        sight.one =
            request->view(request->user, target->reading.recheck.uid, &run->scratch, run->now);
        return sight;
    }
    sight.views = group_views(&run->scratch, wait_group_read(target->group)->group,
                              workload_list_store(request->feeds), view_of, run, &sight.count);
    wait_group_notice(run, target, sight.views, sight.count);
    return sight;
}

static bool judge(struct wait_run *run, struct followed *target, const struct sight *sight,
                  bool fresh)
{
    return target->group ? wait_group_judge(run, target, sight->views, sight->count, fresh)
                         : wait_judge(run, target, sight->one, fresh);
}

static struct effect ask_for(const struct followed *target, struct request request, millis now)
{
    return (struct effect){ EFFECT_REQUEST, .request = request,
                            .until = target->deadline ? MAX(target->deadline, now + LAST_READ_TAKES)
                                                      : 0 };
}

/* Takes a reply, or begins with none. With GROUP_READ, *seen is what was read. */
static enum group_outcome read_on(struct wait_run *run, const struct reply *reply,
                                  const struct sight *feeds, struct request *next,
                                  struct sight *seen)
{
    struct followed *target = run->busy;
    struct recheck *recheck = &target->reading.recheck;
    if (target->group) {
        struct group_read *read = wait_group_read(target->group);
        enum group_outcome outcome = group_read_step(read, reply, run->now, next);
        *seen = (struct sight){ read->views, .count = read->count };
        recheck->error = read->error;
        return outcome;
    }
    *next = (struct request){ "GET", .path = reply ? NULL : recheck_begin(recheck) };
    enum recheck_outcome outcome =
        reply ? recheck_take(recheck, reply, feeds->one, run->now, &next->path) : RECHECK_PENDING;
    *seen = (struct sight){ .one = recheck->view };
    return outcome == RECHECK_PENDING  ? GROUP_PENDING
           : outcome == RECHECK_FAILED ? GROUP_FAILED
                                       : GROUP_READ;
}

/* True if the target is to be read now. */
static bool look_at(struct wait_run *run, struct followed *target, millis now)
{
    struct reading *reading = &target->reading;
    struct sight sight = feeds_sight(run, target);
    if (fingerprint(&sight) != reading->feeds_print) {
        reading->feeds_print = fingerprint(&sight);
        reading->feeds_behind = false;
        reading->heard_at = now;
    }
    reading->for_verdict = !reading->feeds_behind && judge(run, target, &sight, false);
    millis due = reading->feeds_behind || reading->for_verdict
                     ? reading->not_before
                     : MAX(reading->heard_at + READ_AFTER_SILENCE, reading->not_before);
    run->wake = chrono_sooner(run->wake, chrono_sooner(due, target->deadline));
    return now >= due || is_late(target, now);
}

static void read_failed(struct wait_run *run, struct followed *target, const char *why, millis now)
{
    const char *words = arena_printf(&run->scratch, CANNOT_SEE ": %s", why);
    target->reading.feeds_behind = true;
    if (is_late(target, now))
        wait_give_up(run, target, NULL, words);
    else
        wait_say_change(run, &target->account, &(struct gate_verdict){ .words = words });
}

/* False once the read is over. */
static bool step_read(struct wait_run *run, const struct reply *reply, millis now,
                      struct effect *effect)
{
    struct followed *target = run->busy;
    struct reading *reading = &target->reading;
    struct recheck *recheck = &reading->recheck;
    struct sight feeds = feeds_sight(run, target), seen;
    struct request next;
    enum group_outcome outcome = read_on(run, reply, &feeds, &next, &seen);
    if (outcome == GROUP_PENDING) {
        *effect = ask_for(target, next, now);
        return true;
    }
    millis took = now - reading->began;
    run->busy = NULL;
    reading->heard_at = now;
    reading->not_before = now + MAX(READ_EVERY, MIN(4 * took, READ_AFTER_SILENCE));
    if (outcome == GROUP_FAILED) {
        attempts_read_again(&reading->attempts, reply, now);
        reading->not_before = reading->attempts.retry_at;
        read_failed(run, target, recheck->error.message, now);
    } else if (took > reading->keeps) { /* the process may have slept between two of its requests */
        reading->keeps = longer_patience(reading->keeps);
        reading->not_before = now;
        if (reading->began >= target->deadline)
            read_failed(run, target, "the server is too slow", now);
    } else {
        enum stage before = target->stage;
        reading->keeps = MIN(reading->keeps, MAX(READ_KEEPS, 4 * took));
        reading->attempts.failures = 0;
        reading->feeds_print = fingerprint(&feeds);
        judge(run, target, &seen, true);
        reading->feeds_behind =
            target->stage == before &&
            (reading->for_verdict || fingerprint(&seen) != reading->feeds_print);
    }
    recheck_free(recheck);
    if (target->group)
        group_read_free(wait_group_read(target->group));
    return false;
}

/* Looks at each target until one needs a read. False when there is nothing left to wait for. */
static bool look_at_all(struct wait_run *run, millis now)
{
    const struct wait_request *request = run->request;
    bool open = false;
    int done = 0, total = 0;
    /* One failure decides the exit code. Only an abort is worth staying for. */
    for (size_t i = 0; !request->abort_on_failure && i < run->count; i++)
        if (run->targets[i].code == ERR_FAILED)
            return false;
    run->wake = 0;
    /* In turn, so that a target whose reads hang cannot keep the others from theirs. */
    for (size_t i = 0, first = run->turn; i < run->count; i++) {
        struct followed *target = &run->targets[(first + i) % run->count];
        if (!run->busy && target->stage != ENDED && look_at(run, target, now)) {
            run->busy = target;
            run->turn = (first + i + 1) % run->count;
        }
        open |= target->stage != ENDED;
        done += target->done;
        total += target->total;
    }
    if (done != run->done || total != run->total)
        (void)ARENA_PUSH(&run->speech, run->lines, run->line_count);
    run->done = done;
    run->total = total;
    return open;
}

static void meet_targets(struct wait_run *run, millis now)
{
    run->began = now;
    for (struct followed *target = run->targets; target < run->targets + run->count; target++) {
        struct wait_entry *entry = &target->account.entry;
        struct recheck *recheck = &target->reading.recheck;
        const struct group *group = target->group ? wait_group_read(target->group)->group : NULL;
        const struct rollout_view *view = feeds_sight(run, target).one;
        target->deadline = run->request->timeout ? now + run->request->timeout : 0;
        *entry =
            (struct wait_entry){ .label = group ? group->label : "it", .state = STATE_UNKNOWN };
        if (group) {
            entry->namespace = group->namespace;
            entry->name = entry->release = group->release;
        } else if (view) {
            account_open(run, &target->account, view);
        }
        target->label = entry->label;
        recheck->kind = entry->kind;
        recheck->namespace = entry->namespace;
        recheck->name = entry->name;
        if (!group && !view)
            wait_judge(run, target, NULL, true);
    }
}

static struct effect advance(struct wait_run *run, const struct event *event, millis now)
{
    struct effect effect;
    run->now = now;
    if (!run->targets[0].label)
        meet_targets(run, now);
    if (run->busy && !run->abort) {
        if (step_read(run, event->reply, now, &effect))
            return effect;
        if (run->abort && wait_abort_step(run, &(struct event){ .type = EVENT_GO }, now, &effect))
            return effect;
    } else if (run->abort && wait_abort_step(run, event, now, &effect)) {
        return effect;
    }
    if (!look_at_all(run, now)) {
        wait_sum_up(run);
        return (struct effect){ EFFECT_DONE, .result = &run->result };
    }
    if (run->busy) {
        struct request first;
        run->busy->reading.begun = false;
        read_on(run, NULL, NULL, &first, &(struct sight){ 0 });
        return ask_for(run->busy, first, now);
    }
    /* The feeds may change while the lines are being said. */
    return run->line_count ? (struct effect){ EFFECT_SLEEP, .until = now }
                           : (struct effect){ EFFECT_WATCH, .until = run->wake };
}

static struct effect wait_step(struct operation *self, const struct event *event, millis now)
{
    struct wait_run *run = (struct wait_run *)self;
    if (!run->has_next) {
        arena_reset(&run->speech);
        run->lines = NULL;
        run->line_count = run->lines_said = 0;
        run->next = advance(run, event, now);
    }
    run->has_next = true;
    if (run->lines_said == run->line_count && run->abort &&
        !wait_abort_may_go_on(run, &run->next, now))
        run->next = (struct effect){ EFFECT_SLEEP, .until = now };
    if (run->lines_said < run->line_count) {
        struct progress progress = run->lines[run->lines_said++];
        progress.done = run->done;
        progress.total = run->total;
        return (struct effect){ EFFECT_SAY, .progress = progress };
    }
    run->has_next = false;
    if (run->busy && !run->abort && !run->busy->reading.begun) {
        run->busy->reading.begun = true;
        run->busy->reading.began = now;
    }
    return run->next;
}

static void wait_free(struct operation *self)
{
    struct wait_run *run = (struct wait_run *)self;
    for (struct followed *target = run->targets; target < run->targets + run->count; target++) {
        account_free(&target->account);
        wait_group_free(target->group);
        free(target->sequel);
        gate_free(&target->gate);
        gate_free(&target->return_gate);
        recheck_free(&target->reading.recheck);
    }
    if (run->abort)
        run->abort->free(run->abort);
    arena_free(&run->names);
    arena_free(&run->scratch);
    arena_free(&run->speech);
    free(run->targets);
    free(run);
}

struct operation *wait_new(const struct wait_request *request)
{
    struct wait_run *run = xcalloc(1, sizeof *run);
    run->operation = (struct operation){ .step = wait_step, .free = wait_free, .lengthy = true };
    run->request = request;
    run->count = request->count + request->group_count;
    run->targets = xcalloc(run->count, sizeof *run->targets);
    for (size_t i = 0; i < run->count; i++) {
        struct followed *target = &run->targets[i];
        target->reading = (struct reading){ .keeps = READ_KEEPS, .attempts.patient = true };
        if (i < request->count)
            target->reading.recheck.uid = request->uids[i];
        else
            target->group = wait_group_new(request, &request->groups[i - request->count]);
    }
    return &run->operation;
}
