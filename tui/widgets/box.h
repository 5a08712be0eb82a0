/* Borders and their titles. A box includes its border, which neighbours share. */
#ifndef TUI_WIDGETS_BOX_H
#define TUI_WIDGETS_BOX_H

#include "tui/widgets/pen.h"

/* Draws the borders joined where they meet. Empty boxes are passed over. */
void box_draw(struct canvas *canvas, const struct rect *boxes, size_t count);

/* Makes a border stand out. Do it before the titles. */
void box_focus(struct canvas *canvas, struct rect box);

/* Returns a pen for the rest of the top border. */
struct pen box_title(struct canvas *canvas, struct rect box, const char *title, bool focused);

/* A remark on the border, at the pen or at its right end; left out unless it fits whole. */
bool box_caption(struct pen *pen, enum paint paint, const char *text);
bool box_caption_right(struct pen *pen, enum paint paint, const char *text);

/* A focused box with a title, on its own. */
struct pen box_single(struct canvas *canvas, struct rect box, const char *title);

/* Within the border and a margin of one column. */
struct rect box_inside(struct rect box);

/* Splits off the top of *box, with `rows` rows inside; the two share a border. */
struct rect box_take_top(struct rect *box, int rows);

#endif
