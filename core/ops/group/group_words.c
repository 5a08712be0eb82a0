/* The plan and the result of an action on a group, in words. */
#include <string.h>

#include "core/base/text.h"
#include "core/ops/group/group_parts.h"

/* So that both groups of a result fit in its one line. */
enum { LONGEST_LIST = 300 };

static void add_line(struct arena *arena, const char ***lines, size_t *count, const char *line)
{
    for (size_t i = 0; i < *count; i++)
        if (text_is((*lines)[i], line))
            return;
    *ARENA_PUSH(arena, *lines, *count) = line;
}

static void add_change(struct group_run *run, const char *line)
{
    add_line(&run->arena, &run->plan.changes, &run->plan.change_count, line);
}

void group_warn(struct group_run *run, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *line = arena_vprintf(&run->arena, format, args);
    va_end(args);
    add_line(&run->arena, &run->plan.warnings, &run->plan.warning_count, line);
}

/* "deploy/web is already paused" needs no label before it. */
static const char *labelled(struct group_run *run, const struct plan_part *part, const char *words)
{
    if (part->syncs || text_starts(words, part->label))
        return words;
    return arena_printf(&run->arena, "%s: %s", part->label, words);
}

/* The part's changes have just become one line. */
static void add_images(struct group_run *run, const struct plan *part)
{
    struct arena *arena = &run->arena;
    for (const struct plan_image *image = part->images;
         image && image < part->images + part->image_count; image++)
        *ARENA_PUSH(arena, run->plan.images, run->plan.image_count) =
            (struct plan_image){ run->plan.change_count - 1, arena_strdup(arena, image->words),
                                 arena_strdup(arena, image->before),
                                 arena_strdup(arena, image->after) };
}

static void add_changes(struct group_run *run, const struct plan_part *part)
{
    struct buf line = { 0 };
    if (part->state == PART_PLANNED) {
        for (size_t i = 0; i < part->plan->change_count; i++) {
            buf_separate(&line, " ");
            buf_puts(&line, part->plan->changes[i]);
        }
        run->plan.guess |= part->plan->guess;
        run->plan.sync_undoes |= part->plan->sync_undoes && !run->request.stop_sync;
        run->plan.hands_over_to =
            text_or(run->plan.hands_over_to, arena_strdup(&run->arena, part->plan->hands_over_to));
    } else if (part->state == PART_NEEDLESS) {
        buf_printf(&line, "%s.", part->words);
    } else {
        group_warn(run, "Cannot be done: %s.", labelled(run, part, part->words));
    }
    const char *words = arena_adopt(&run->arena, &line);
    if (*words)
        add_change(run, labelled(run, part, words));
    if (part->state == PART_PLANNED)
        add_images(run, part->plan);
}

static bool warns(const struct plan_part *part, const char *warning)
{
    for (size_t i = 0; part->state == PART_PLANNED && i < part->plan->warning_count; i++)
        if (text_is(part->plan->warnings[i], warning))
            return true;
    return false;
}

/* Once, with the members that it is about, unless that is all of them. */
static void add_warning(struct group_run *run, const struct plan_part *part, const char *warning)
{
    struct buf labels = { 0 };
    bool all = true;
    for (const struct plan_part *other = run->parts; other < run->parts + run->part_count;
         other++) {
        if (other->syncs || other->state != PART_PLANNED)
            continue;
        all &= warns(other, warning);
        if (warns(other, warning)) {
            buf_separate(&labels, ", ");
            buf_puts(&labels, other->label);
        }
    }
    bool named = all || part->syncs || text_starts(warning, buf_text(&labels));
    group_warn(run, "%s%s%s", named ? "" : labels.data, named ? "" : ": ", warning);
    buf_free(&labels);
}

static bool any_sync_planned(const struct group_run *run)
{
    for (size_t i = 0; i < run->part_count; i++)
        if (run->parts[i].syncs && run->parts[i].state == PART_PLANNED &&
            run->parts[i].plan->change_count)
            return true;
    return false;
}

void group_write_plan(struct group_run *run)
{
    struct map told = { 0 };
    bool syncing = any_sync_planned(run);
    for (const struct plan_part *part = run->parts; part < run->parts + run->part_count; part++) {
        if (!(part->syncs && part->state == PART_NEEDLESS && syncing))
            add_changes(run, part);
        for (size_t i = 0; part->state == PART_PLANNED && i < part->plan->warning_count; i++) {
            if (!map_get(&told, part->plan->warnings[i]))
                add_warning(run, part, part->plan->warnings[i]);
            map_put(&told, part->plan->warnings[i], run);
        }
        if (run->request.each.kind && !part->syncs && part->state == PART_PLANNED) {
            run->plan.before = arena_strdup(&run->arena, part->plan->before);
            run->plan.after = arena_strdup(&run->arena, part->plan->after);
        }
    }
    map_free(&told);
    size_t changing = 0, members = run->bystanders_in_all;
    for (size_t i = 0; i < run->part_count; i++) {
        members += !run->parts[i].syncs;
        changing += !run->parts[i].syncs && run->parts[i].state == PART_PLANNED;
    }
    if (members > 1)
        run->plan.summary =
            arena_printf(&run->arena, "This changes %zu of %zu workloads.", changing, members);
    for (size_t i = 0; i < run->bystander_count; i++)
        add_change(run, arena_printf(&run->arena, "%s: Left alone, because %s.",
                                     run->bystanders[i].labels.data, run->bystanders[i].reason));
}

static int list_parts(const struct group_run *run, enum part_state state, struct buf *out)
{
    int count = 0, more = 0;
    bool sync_told = false;
    for (const struct plan_part *part = run->parts; part < run->parts + run->part_count; part++) {
        if (part->state != state || (part->syncs && sync_told))
            continue;
        sync_told |= part->syncs;
        count++;
        more += out->len > LONGEST_LIST;
        if (more)
            continue;
        buf_separate(out, ", ");
        buf_puts(out, !part->syncs             ? part->label
                      : run->request.stop_sync ? "the stop of syncing"
                                               : "syncing");
    }
    if (more)
        buf_printf(out, " and %d more", more);
    return count;
}

static const struct plan_part *first_in(const struct group_run *run, enum part_state state)
{
    const struct plan_part *found = NULL;
    for (size_t i = run->part_count; i--;)
        if (run->parts[i].state == state && (!found || found->syncs || !run->parts[i].syncs))
            found = &run->parts[i];
    return found;
}

static void sum_up_nothing(struct group_run *run)
{
    const struct action *action = run->request.each.action;
    const struct plan_part *needless = first_in(run, PART_NEEDLESS);
    const char *label = run->request.group.label;
    if (needless && (needless->syncs || run->request.each.kind))
        error_set(&run->result, ERR_NONE, "%s", needless->words);
    else if (needless)
        error_set(&run->result, ERR_NONE, "%s: there is nothing left to do%s", run->title,
                  run->request.each.reason ? REASON_UNUSED : "");
    else if (action == ACTION_ABORT && !run->any_release)
        error_set(&run->result, ERR_FAILED,
                  "%s has no rollout under way to abort. To undo its latest release, use rollback",
                  label);
    else if (action == ACTION_ABORT && run->bystander_count)
        error_set(&run->result, ERR_NONE, "%s: no workload has anything to return from. %s: %s",
                  run->title, run->bystanders[0].labels.data, run->bystanders[0].reason);
    else
        error_set(&run->result, ERR_FAILED, "nothing in %s can be changed%s%s", label,
                  run->bystander_count ? ": " : "",
                  run->bystander_count ? run->bystanders[0].reason : "");
}

void group_sum_up(struct group_run *run)
{
    struct buf done = { 0 }, failed = { 0 };
    int done_count = list_parts(run, PART_DONE, &done);
    const char *caveat = run->operation.caveat;
    int failed_count = list_parts(run, PART_FAILED, &failed);
    const struct plan_part *failure = first_in(run, PART_FAILED);
    if (failure && done_count)
        error_set(&run->result, ERR_FAILED,
                  "only partly done; run it again to finish. Done: %s. Not done: %s. %s", done.data,
                  failed.data, labelled(run, failure, failure->words));
    else if (failure && failed_count == 1 && !run->request.each.kind)
        error_set(&run->result, ERR_FAILED, "%s", labelled(run, failure, failure->words));
    else if (failure && run->request.each.kind)
        error_set(&run->result, ERR_FAILED, "%s", failure->words);
    else if (failure)
        error_set(&run->result, ERR_FAILED, "nothing was done. Not done: %s. %s", failed.data,
                  labelled(run, failure, failure->words));
    else if (done_count)
        error_set(&run->result, ERR_NONE, "%s: done (%s)%s%s", run->title, done.data,
                  caveat ? ". " : "", text_or(caveat, ""));
    else
        sum_up_nothing(run);
    buf_free(&done);
    buf_free(&failed);
}
