/* A grid of cells that everything draws into. Control characters never enter it, so no text from a
 * cluster can reach the terminal as an escape sequence. All drawing is clipped. */
#ifndef TUI_TERM_CANVAS_H
#define TUI_TERM_CANVAS_H

#include <stdbool.h>

#include "tui/settings/theme.h"

struct rect {
    int x, y, w, h;
};

#define CELL_BYTES 13

struct cell {
    char text[CELL_BYTES]; /* a character and its combining marks, in UTF-8 */
    unsigned char width;   /* 0 for the right half of a wide character */
    unsigned char paint;   /* enum paint */
    unsigned char ground;  /* enum paint */
};

/* Starts zeroed. */
struct canvas {
    int w, h;
    bool ascii; /* every character is replaced by ASCII of the same width */
    struct cell *cells;
};

/* Sets the size and blanks every cell. */
void canvas_reset(struct canvas *canvas, int w, int h, bool ascii);
void canvas_free(struct canvas *canvas);

/* Blanks the area, on the given ground. */
void canvas_clear(struct canvas *canvas, struct rect area, enum paint ground);

/* Changes what lies under the area's text. */
void canvas_ground(struct canvas *canvas, struct rect area, enum paint ground);

/* Gives all of the area's text one paint. */
void canvas_tint(struct canvas *canvas, struct rect area, enum paint paint);

/* Covers the area with one narrow character. */
void canvas_fill(struct canvas *canvas, struct rect area, enum paint paint, const char *glyph);

/* Draws the whole characters that fit in `room` columns; returns the columns used. */
int canvas_put(struct canvas *canvas, int x, int y, int room, enum paint paint, const char *text);

/* The length in bytes of the longest start of `text` that fits in `room` columns. */
size_t canvas_fit(const char *text, int room);

/* The rows as lines of text, without trailing blanks. The caller frees it. */
char *canvas_dump(const struct canvas *canvas);

bool rect_contains(struct rect area, int x, int y);
struct rect rect_inset(struct rect area, int columns, int rows);
struct rect rect_row(struct rect area, int row);

/* Cuts up to `rows` off the top or bottom of *area, and returns them. */
struct rect rect_take_top(struct rect *area, int rows);
struct rect rect_take_bottom(struct rect *area, int rows);

/* `low` wins when the bounds cross. */
static inline int clamp(int value, int low, int high)
{
    return MAX(low, MIN(value, high));
}

#endif
