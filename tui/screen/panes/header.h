/* The top of the screen: where we are, how things stand, and how far the data can be trusted. */
#ifndef TUI_SCREEN_PANES_HEADER_H
#define TUI_SCREEN_PANES_HEADER_H

#include "tui/screen/screen.h"

/* Takes its rows off the top of *area. */
void header_draw(const struct screen *screen, struct frame *frame, const struct health *health,
                 struct rect *area);
/* The same for a window that is too small for more: a row only if something is in trouble. */
void header_draw_trouble(const struct screen *screen, struct frame *frame, struct rect *area);

#endif
