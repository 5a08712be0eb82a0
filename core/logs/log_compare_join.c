/*
 * A name has no digits to give it away, so "alice signed in" and "bob signed in" differ in shape.
 * Many rare shapes that differ in just one word are one line with a name in it.
 */
#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/logs/log_compare.h"

enum { FEWEST_VARIANTS = 8, RARE_LINES = 10, MOST_WORDS = 32 };

/* One word of one shape. */
struct variant {
    uint64_t rest; /* a hash of the shape without that word */
    uint32_t group;
    uint16_t start, end;
};

static bool is_letter(char byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static bool tells_of_trouble(const char *word)
{
    static const char *const stems[] = { "err",    "fail",    "fatal",   "panic",     "warn",
                                         "denied", "refused", "timeout", "exception", "invalid" };
    for (size_t i = 0; i < COUNT(stems); i++)
        if (text_contains(word, stems[i]))
            return true;
    return false;
}

static const char *without(struct buf *out, const char *shape, size_t start, size_t end)
{
    buf_truncate(out, 0);
    buf_add(out, shape, start);
    buf_putc(out, '*');
    buf_puts(out, shape + end);
    return out->data;
}

static size_t list_variants(struct log_comparison *comparison, uint32_t index, struct variant *out)
{
    const struct log_group *group = comparison->groups[index];
    const char *shape = group->shape;
    size_t count = 0, words = 0;
    for (size_t start = 0, end; shape[start] && count < MOST_WORDS; start = MAX(end, start + 1)) {
        for (end = start; is_letter(shape[end]);)
            end++;
        words += end > start;
        arena_reset(&comparison->scratch);
        if (end == start ||
            tells_of_trouble(arena_strndup(&comparison->scratch, shape + start, end - start)))
            continue;
        uint64_t rest = map_hash(without(&comparison->shape, shape, start, end));
        out[count++] = (struct variant){ rest + (group->level >= LOG_WARNING ? group->level : 0),
                                         index, (uint16_t)start, (uint16_t)end };
    }
    return words > 1 ? count : 0;
}

static int by_rest(const void *one, const void *other)
{
    const struct variant *left = one, *right = other;
    if (left->rest != right->rest)
        return left->rest < right->rest ? -1 : 1;
    return (left->group > right->group) - (left->group < right->group);
}

static void absorb(struct log_group *whole, struct log_group *part)
{
    if (!whole->example || (!whole->counts[SIDE_NEW] && part->counts[SIDE_NEW])) {
        whole->example = part->example;
        whole->masked_example = part->masked_example;
    }
    whole->level = MAX(whole->level, part->level);
    whole->recent += part->recent;
    whole->at_start += part->at_start;
    for (size_t i = 0; i < COMPARE_PODS; i++)
        whole->early[i] += part->early[i];
    for (enum log_side side = SIDE_NEW; side < SIDES; side++) {
        whole->counts[side] += part->counts[side];
        for (size_t i = 0; i < COMPARE_PODS; i++)
            whole->latest[side][i] = MAX(whole->latest[side][i], part->latest[side][i]);
    }
    part->joined = true;
}

static void join(struct log_comparison *comparison, const struct variant *variants, size_t count)
{
    size_t free_ones = 0;
    for (size_t i = 0; i < count; i++)
        free_ones += !comparison->groups[variants[i].group]->joined;
    if (free_ones < FEWEST_VARIANTS)
        return;
    const char *shape = without(&comparison->shape, comparison->groups[variants->group]->shape,
                                variants->start, variants->end);
    struct log_group *whole = map_get(&comparison->by_shape, shape);
    if (!whole || whole->joined)
        whole = log_compare_add_group(comparison, shape);
    for (size_t i = 0; i < count; i++)
        if (!comparison->groups[variants[i].group]->joined)
            absorb(whole, comparison->groups[variants[i].group]);
}

void log_compare_join_rare(struct log_comparison *comparison)
{
    struct variant *variants = xcalloc(comparison->group_count * MOST_WORDS + 1, sizeof *variants);
    size_t count = 0;
    for (uint32_t i = 0; i < comparison->group_count; i++) {
        const int64_t *lines = comparison->groups[i]->counts;
        if (lines[SIDE_NEW] + lines[SIDE_OLD] <= RARE_LINES)
            count += list_variants(comparison, i, variants + count);
    }
    qsort(variants, count, sizeof *variants, by_rest);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && variants[end].rest == variants[start].rest)
            end++;
        join(comparison, variants + start, end - start);
    }
    free(variants);
}
