/* Writes along one row, from either end, and marks text that does not fit with an ellipsis. */
#ifndef TUI_WIDGETS_PEN_H
#define TUI_WIDGETS_PEN_H

#include "tui/widgets/frame.h"

struct pen {
    struct canvas *canvas;
    int x, y, end; /* the free columns are x up to, but without, end */
};

struct pen pen_at(struct canvas *canvas, struct rect area, int row);
int pen_room(const struct pen *pen);
void pen_skip(struct pen *pen, int columns);

/* Splits off the next columns as a pen of their own. */
struct pen pen_take(struct pen *pen, int columns);

void pen_text(struct pen *pen, enum paint paint, const char *text);

/* Loses the start, not the end: for names and images, which differ at the end. */
void pen_tail(struct pen *pen, enum paint paint, const char *text);

/* At the right end, which then moves left. */
void pen_right(struct pen *pen, enum paint paint, const char *text);

void pen_repeat(struct pen *pen, enum paint paint, const char *glyph, int count);

#endif
