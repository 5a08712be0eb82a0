/* Text in several paints, wrapped to a width as it is added. It lives in the frame's arena. */
#ifndef TUI_WIDGETS_PROSE_H
#define TUI_WIDGETS_PROSE_H

#include "tui/widgets/frame.h"
#include "tui/widgets/scroll.h"

struct prose {
    struct frame *frame;
    int width;
    int rows;
    int x, indent;
    struct prose_span *spans;
    size_t span_count;
};

struct prose prose_new(struct frame *frame, int width);

/* Starts a paragraph with `lead`; its further rows are indented to where the lead ends. */
void prose_line(struct prose *prose, enum paint paint, const char *lead);

/* An empty row, unless it would be the first. */
void prose_gap(struct prose *prose);

void prose_add(struct prose *prose, enum paint paint, const char *text);
void prose_printf(struct prose *prose, enum paint paint, const char *format, ...) PRINTF_LIKE(3, 4);

/* Moves to a column, or one space on if that is passed, and indents further rows to it. */
void prose_tab(struct prose *prose, int column);

/* `scroll` may be NULL, to show the start. */
void prose_draw(const struct prose *prose, struct rect area, struct scroll *scroll);

/* One paragraph, straight into an area. */
void prose_say(struct frame *frame, struct rect area, enum paint paint, const char *text);

#endif
