/* A position in a list or a text that is taller than its place. */
#ifndef TUI_WIDGETS_SCROLL_H
#define TUI_WIDGETS_SCROLL_H

#include "tui/term/canvas.h"

enum move { MOVE_UP, MOVE_DOWN, MOVE_PAGE_UP, MOVE_PAGE_DOWN, MOVE_FIRST, MOVE_LAST };

/* Starts zeroed. */
struct scroll {
    int top, cursor;
    bool moved; /* by the user, since whoever tracks the cursor's item last cleared this */

    /* As last drawn. */
    int count;
    struct rect area;
    bool has_cursor;
};

/* Before drawing: holds the position to `count` rows in `area`, with any cursor in sight. */
void scroll_fit(struct scroll *scroll, int count, struct rect area, bool has_cursor);

/* One past the last row in sight. */
int scroll_end(const struct scroll *scroll);

void scroll_move(struct scroll *scroll, enum move move);

/* Puts the cursor on the row at a point. False if there is none. */
bool scroll_click(struct scroll *scroll, int x, int y);

/* Marks the part in sight on the right edge of `box`, unless that is everything. */
void scroll_draw(const struct scroll *scroll, struct canvas *canvas, struct rect box);

#endif
