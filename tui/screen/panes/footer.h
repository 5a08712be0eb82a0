/* The keys that apply just now, as many as fit. Those that would not work are dimmed. */
#ifndef TUI_SCREEN_PANES_FOOTER_H
#define TUI_SCREEN_PANES_FOOTER_H

#include "tui/screen/screen.h"
#include "tui/widgets/pen.h"

void footer_draw(const struct layer *layer, struct frame *frame, struct rect row);

/* The same hints along any pen, for dialogs. */
void footer_hints(const struct layer *layer, struct frame *frame, struct pen *pen);

#endif
