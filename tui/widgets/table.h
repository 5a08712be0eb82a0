/*
 * Columns that fit any width: the least important go first, and the rest share what is left.
 * Only the rows in sight are ever filled:
 *
 *     struct table *table = table_begin(...);
 *     for (int i = scroll->top; i < scroll_end(scroll); i++) {
 *         table_text(table, ...);   one call for each column
 *     }
 *     table_end(table, CURSOR_LIT);
 */
#ifndef TUI_WIDGETS_TABLE_H
#define TUI_WIDGETS_TABLE_H

#include "tui/widgets/bar.h"
#include "tui/widgets/scroll.h"

#define TABLE_COLUMNS 14

enum {
    COLUMN_RIGHT = 1 << 0,
    COLUMN_TAIL = 1 << 1,  /* cut at the start */
    COLUMN_CLOSE = 1 << 2, /* one space from the column before it */
    COLUMN_SPARE = 1 << 3, /* never shown at the cost of cutting another */
    COLUMN_NAME = 1 << 4,  /* cut so as to keep what tells it from the other rows in sight */
};

/* A column with nothing in it is left out. */
struct column {
    const char *title;
    int least; /* what it may be cut to; 0 if it must be whole */
    int most;  /* for bars: the width that they would like */
    int rank;  /* the highest is dropped first; 0 never is */
    unsigned flags;
};

struct table;

/* `area` has a column of margin on each side, for the cursor. Titles show if there is room. */
struct table *table_begin(struct frame *frame, const struct column *columns, size_t column_count,
                          struct rect area, struct scroll *scroll, int row_count);

/* The text must last until table_end; NULL is empty. */
void table_text(struct table *table, enum paint paint, const char *text);
void table_bar(struct table *table, struct bar bar);

/* A whole row of text, in place of one row's cells. */
void table_note(struct table *table, enum paint paint, const char *text);

/* Keeps columns from shrinking between frames, through TABLE_COLUMNS widths that start at 0. */
void table_remember(struct table *table, int *widths);

/* A lit row's cells become frame->pointed, which the caller may then make more exact. */
enum table_cursor { CURSOR_HIDDEN, CURSOR_MARKED, CURSOR_LIT };
void table_end(struct table *table, enum table_cursor cursor);

#endif
