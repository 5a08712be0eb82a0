/* A row of glyphs that shows parts of a whole. */
#ifndef TUI_WIDGETS_BAR_H
#define TUI_WIDGETS_BAR_H

#include "tui/widgets/pen.h"

#define BAR_PARTS 6

struct bar {
    struct bar_part {
        int count;
        enum paint paint;
        const char *glyph;
    } parts[BAR_PARTS];
    bool dots; /* one glyph for each item while they fit, rather than always filling the room */
};

int bar_total(const struct bar *bar);

/* A part that is not empty never vanishes: one bad pod among a thousand still shows. */
void bar_draw(struct pen *pen, const struct bar *bar);

#endif
