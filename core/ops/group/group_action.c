/* Reads the group, has each part make its plan, asks once, and then lets each part write. */
#include <stdlib.h>

#include "core/base/text.h"
#include "core/ops/group/group_parts.h"

static const struct event go = { .type = EVENT_GO };

static struct effect done(const struct group_run *run)
{
    return (struct effect){ EFFECT_DONE, .result = &run->result };
}

static void end_part(struct group_run *run, struct plan_part *part, enum part_state state,
                     const char *words)
{
    part->state = state;
    part->words = arena_strdup(&run->arena, words);
    part->plan = NULL;
    if (part->operation->caveat)
        run->operation.caveat =
            arena_printf(&run->arena, "%s: %s", part->label, part->operation->caveat);
    part->operation->free(part->operation);
    part->operation = NULL;
}

/* With the one workload's own action refused, there is nothing to stop syncing for. */
static bool worth_asking(const struct group_run *run)
{
    bool any = false, any_member = run->request.each.action == ACTION_RESUME_SYNC;
    for (size_t i = 0; i < run->part_count; i++) {
        any |= run->parts[i].state == PART_PLANNED;
        any_member |= !run->parts[i].syncs && run->parts[i].state != PART_FAILED;
    }
    return any && any_member;
}

static struct effect step_planning(struct group_run *run, const struct event *event, millis now)
{
    for (; run->turn < run->part_count; run->turn++, event = &go) {
        struct plan_part *part = &run->parts[run->turn];
        if (!part->operation)
            continue;
        struct effect effect = part->operation->step(part->operation, event, now);
        if (effect.type == EFFECT_DONE) {
            end_part(run, part, effect.result->code ? PART_FAILED : PART_NEEDLESS,
                     effect.result->message);
        } else if (effect.type == EFFECT_ASK) {
            part->state = PART_PLANNED;
            part->plan = effect.plan;
        } else {
            return effect;
        }
    }
    if (!worth_asking(run)) {
        group_sum_up(run);
        return done(run);
    }
    group_write_plan(run);
    run->phase = GROUP_ASKING;
    return (struct effect){ EFFECT_ASK, .plan = &run->plan };
}

static struct effect tell_of(struct group_run *run, const struct plan_part *part)
{
    bool failed = part->state == PART_FAILED;
    const char *line = failed ? arena_printf(&run->arena, "%s: NOT done: %s",
                                             part->syncs ? "syncing" : part->label, part->words)
                              : part->words;
    bool quiet = !failed && (part->syncs || run->request.each.kind);
    return (struct effect){ EFFECT_SAY,
                            .progress = { quiet ? NULL : line, (int)run->turn, (int)run->part_count,
                                          failed, .uid = part->uid } };
}

static struct effect step_writing(struct group_run *run, const struct event *event, millis now)
{
    while (run->turn < run->part_count && !run->parts[run->turn].operation)
        run->turn++;
    if (run->turn == run->part_count) {
        group_sum_up(run);
        return done(run);
    }
    struct plan_part *part = &run->parts[run->turn];
    struct effect effect = part->operation->step(part->operation, event, now);
    /* A part asks again only if its new plan says the same as the one that was confirmed. */
    while (effect.type == EFFECT_ASK)
        effect = part->operation->step(part->operation, &go, now);
    if (effect.type != EFFECT_DONE)
        return effect;
    end_part(run, part, effect.result->code ? PART_FAILED : PART_DONE, effect.result->message);
    run->turn++;
    return tell_of(run, part);
}

static struct effect step_reading(struct group_run *run, const struct event *event, millis now)
{
    struct request next;
    enum group_outcome outcome = group_read_step(&run->read, event->reply, now, &next);
    if (outcome == GROUP_PENDING)
        return (struct effect){ EFFECT_REQUEST, .request = next };
    if (outcome == GROUP_FAILED && attempts_read_again(&run->reads, event->reply, now))
        return (struct effect){ EFFECT_SLEEP, .until = run->reads.retry_at };
    if (outcome == GROUP_FAILED)
        run->result = run->read.error;
    if (outcome == GROUP_FAILED || !group_choose(run))
        return done(run);
    /* The parts' warnings rest on the same records. */
    run->advice = run->read.records;
    run->read.records = (struct fetcher){ 0 };
    group_read_free(&run->read);
    run->phase = GROUP_PLANNING;
    return step_planning(run, &go, now);
}

static struct effect group_step(struct operation *self, const struct event *event, millis now)
{
    struct group_run *run = (struct group_run *)self;
    if (run->phase == GROUP_READING)
        return step_reading(run, event, now);
    if (run->phase == GROUP_PLANNING)
        return step_planning(run, event, now);
    if (run->phase == GROUP_ASKING)
        run->turn = 0;
    run->phase = GROUP_WRITING;
    return step_writing(run, event, now);
}

static void group_free(struct operation *self)
{
    struct group_run *run = (struct group_run *)self;
    for (size_t i = 0; i < run->part_count; i++)
        if (run->parts[i].operation)
            run->parts[i].operation->free(run->parts[i].operation);
    for (size_t i = 0; i < run->bystander_count; i++)
        buf_free(&run->bystanders[i].labels);
    group_read_free(&run->read);
    fetcher_free(&run->advice);
    arena_free(&run->arena);
    free(run);
}

enum member_result group_action_result(const struct operation *operation, const char *uid)
{
    const struct group_run *run = (const struct group_run *)operation;
    for (const struct plan_part *part = run->parts; part < run->parts + run->part_count; part++)
        if (!part->syncs && text_is(part->uid, uid))
            return part->state == PART_DONE || part->state == PART_NEEDLESS ? MEMBER_DONE
                                                                            : MEMBER_NOT_DONE;
    return MEMBER_LEFT_ALONE;
}

struct group_request group_request_copy(struct arena *arena, const struct group_request *request)
{
    struct failure *failures = arena_array(arena, request->failure_count, sizeof *failures);
    for (size_t i = 0; i < request->failure_count; i++)
        failures[i] = (struct failure){ arena_strdup(arena, request->failures[i].uid),
                                        arena_strdup(arena, request->failures[i].release),
                                        request->failures[i].standing };
    struct group_request copy = *request;
    copy.each = action_request_copy(arena, &request->each);
    copy.group = group_copy(arena, &request->group);
    copy.failures = failures;
    return copy;
}

struct operation *group_action_new(const struct group_request *request)
{
    if (request->each.kind && !request->stop_sync)
        return action_new(&request->each);
    struct group_run *run = xcalloc(1, sizeof *run);
    run->operation = (struct operation){ .step = group_step, .free = group_free, .previews = true };
    run->request = group_request_copy(&run->arena, request);
    struct action_request *each = &run->request.each;
    struct group *group = &run->request.group;
    if (each->kind) {
        group->label = arena_printf(&run->arena, "%s/%s", each->kind->short_name, each->name);
        group->namespace = each->namespace;
        run->operation.uid = each->uid;
    }
    run->title = arena_printf(&run->arena, "%s %s", each->action->verb, group->label);
    run->plan =
        (struct plan){ .title = run->title, .namespace = group->namespace, .reason = each->reason };
    run->read = (struct group_read){ group, .feeds = request->feeds };
    each->why = !request->stop_sync
                    ? NULL
                    : arena_printf(&run->arena, "the %s of %s%s%s", each->action->name,
                                   group->label, each->why ? ": " : "", text_or(each->why, ""));
    if (each->kind) {
        group_add_part(run, *each);
        run->phase = GROUP_PLANNING;
    }
    return &run->operation;
}
