#include "core/logs/log_words.h"

#include "core/base/text.h"

static const char *const side_names[SIDES] = { "new", "old" };

const char *log_change_name(enum log_change change)
{
    static const char *const names[] = { "new", "more", "unsure", "less", "same", "unknown" };
    return names[change];
}

static const char *why_not_compared(const struct log_comparison *comparison)
{
    if (!comparison->sides[SIDE_NEW].readable)
        return "Not compared: no log of a new pod could be read";
    return comparison->sides[SIDE_OLD].pods
               ? "Not compared: no log of an old pod could be read"
               : "Not compared: no old pod is left, and a pod's log goes with it";
}

const char *log_words_verdict(struct arena *arena, const struct log_comparison *comparison,
                              enum tone *tone)
{
    *tone = TONE_WARNING;
    if (!comparison->compared)
        return why_not_compared(comparison);
    if (!comparison->sides[SIDE_NEW].lines)
        return "The new pods have printed nothing";
    size_t sure = 0, errors = 0;
    for (size_t i = 0; i < comparison->notable; i++) {
        const struct log_group *group = comparison->groups[i];
        sure += group->change != CHANGE_UNSURE;
        errors += group->change != CHANGE_UNSURE && group->level >= LOG_ERROR;
    }
    size_t unsure = comparison->notable - sure;
    if (!comparison->notable) {
        *tone = TONE_PLAIN;
        return "In what was read, no line is new or far more frequent";
    }
    if (!sure)
        return arena_printf(arena, "%zu kind%s of line may be new", unsure,
                            text_plural((int64_t)unsure));
    struct buf text = { 0 };
    buf_printf(&text, "%zu kind%s of line %s new or far more frequent", sure,
               text_plural((int64_t)sure), sure == 1 ? "is" : "are");
    if (errors) {
        *tone = TONE_BAD;
        buf_printf(&text, " (%zu error%s)", errors, text_plural((int64_t)errors));
    }
    if (unsure)
        buf_printf(&text, ", and %zu may be new", unsure);
    return arena_adopt(arena, &text);
}

const char *log_words_sample(struct arena *arena, const struct log_sample *sample)
{
    struct buf text = { 0 };
    if (!sample->pods)
        return "no pods";
    if (sample->revision)
        buf_printf(&text, "revision %lld: ", (long long)sample->revision);
    buf_printf(&text, "%lld line%s from ", (long long)sample->lines, text_plural(sample->lines));
    if (sample->read_count < sample->pods && sample->readable)
        buf_puts(&text, "a sample of ");
    if (sample->readable < sample->pods)
        buf_printf(&text, "%zu of ", sample->readable);
    buf_printf(&text, "%zu pod%s", sample->pods, text_plural((int64_t)sample->pods));
    if (sample->readable && sample->covered)
        buf_printf(&text, ", over %s%s%s", sample->readable > 1 ? "about " : "",
                   chrono_age(sample->covered / (millis)sample->readable).text,
                   sample->readable > 1 ? " each" : "");
    return arena_adopt(arena, &text);
}

struct gaps {
    struct arena *arena;
    const char **all;
    size_t count;
};

#define ADD_GAP(gaps, ...)                                                                         \
    (*ARENA_PUSH((gaps)->arena, (gaps)->all, (gaps)->count) =                                      \
         arena_printf((gaps)->arena, __VA_ARGS__))

static void add_problems(struct gaps *gaps, const struct log_sample *sample, enum log_side side)
{
    const struct log_read *first = NULL;
    size_t count = 0;
    for (size_t i = sample->read_count; i--;) {
        if (sample->reads[i].problem) {
            first = &sample->reads[i];
            count++;
        }
    }
    if (count == 1)
        ADD_GAP(gaps, "The log of the %s pod %s %s: %s", side_names[side], first->pod,
                first->lines ? "broke off" : "could not be read", first->problem);
    else if (count)
        ADD_GAP(gaps, "The logs of %zu %s pods could not be read in full. For %s: %s", count,
                side_names[side], first->pod, first->problem);
}

static void add_cuts(struct gaps *gaps, const struct log_comparison *comparison)
{
    struct buf pods = { 0 };
    size_t all = 0;
    for (enum log_side side = SIDE_NEW; side < SIDES; side++) {
        size_t count = 0;
        for (size_t i = 0; i < comparison->sides[side].read_count; i++)
            count += comparison->sides[side].reads[i].cut;
        if (count)
            buf_printf(&pods, "%s%zu %s", all ? " and " : "", count, side_names[side]);
        all += count;
    }
    if (all)
        ADD_GAP(gaps, "The log%s of %s pod%s %s cut to the last %d lines.",
                text_plural((int64_t)all), pods.data, text_plural((int64_t)all),
                all == 1 ? "was" : "were", comparison->question.tail_lines);
    buf_free(&pods);
}

const char **log_words_gaps(struct arena *arena, const struct log_comparison *comparison)
{
    struct gaps gaps = { .arena = arena };
    const struct log_sample *sides = comparison->sides;
    for (enum log_side side = SIDE_NEW; side < SIDES; side++)
        add_problems(&gaps, &sides[side], side);
    add_cuts(&gaps, comparison);
    for (enum log_side side = SIDE_NEW; side < SIDES; side++)
        if (sides[side].ungrouped)
            ADD_GAP(&gaps, "The %s pods print over %d kinds of line. %lld lines were left out.",
                    side_names[side], COMPARE_SHAPES, (long long)sides[side].ungrouped);
    bool old_start = false;
    for (size_t i = 0; i < sides[SIDE_OLD].read_count; i++)
        old_start |= sides[SIDE_OLD].reads[i].has_start;
    if (comparison->compared && comparison->early_time && !old_start)
        ADD_GAP(&gaps, "What the old pods printed as they started could not be read.");
    *ARENA_PUSH(arena, gaps.all, gaps.count) = NULL;
    return gaps.all;
}

const char *log_words_count(struct arena *arena, const struct log_comparison *comparison,
                            const struct log_group *group, enum log_side side)
{
    return comparison->sides[side].readable
               ? arena_printf(arena, "%lld", (long long)group->counts[side])
               : "?";
}

const char *log_words_rate(struct arena *arena, const struct log_comparison *comparison,
                           const struct log_group *group, enum log_side side)
{
    double rate = group->rates[side];
    return !comparison->sides[side].covered ? "?"
           : !group->counts[side]           ? "0"
           : rate < 0.1                     ? "<0.1"
                                            : arena_printf(arena, "%.*f", rate < 10, rate);
}
