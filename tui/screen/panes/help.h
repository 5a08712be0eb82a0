/* The keys of the view underneath, and what the glyphs mean. */
#ifndef TUI_SCREEN_PANES_HELP_H
#define TUI_SCREEN_PANES_HELP_H

#include "tui/screen/screen.h"

void help_open(struct screen *screen, int unused);

#endif
