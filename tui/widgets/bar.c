#include "tui/widgets/bar.h"

#include <limits.h>

static int64_t sum(const struct bar *bar)
{
    int64_t total = 0;
    for (size_t i = 0; i < BAR_PARTS; i++)
        total += MAX(bar->parts[i].count, 0);
    return total;
}

int bar_total(const struct bar *bar)
{
    return (int)MIN(sum(bar), INT_MAX);
}

void bar_draw(struct pen *pen, const struct bar *bar)
{
    int64_t total = sum(bar);
    int width = bar->dots ? (int)MIN(total, pen_room(pen)) : pen_room(pen);
    int waiting = 0;
    for (size_t i = 0; i < BAR_PARTS; i++)
        waiting += bar->parts[i].count > 0;
    int64_t counted = 0;
    int drawn = 0;
    for (size_t i = 0; i < BAR_PARTS && total; i++) {
        const struct bar_part *part = &bar->parts[i];
        if (part->count <= 0)
            continue;
        counted += part->count;
        int end = clamp((int)((counted * width + total / 2) / total), drawn + 1, width - --waiting);
        pen_repeat(pen, part->paint, part->glyph, end - drawn);
        drawn = end;
    }
}
