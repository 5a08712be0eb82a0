/* The keys of the view underneath, and what the glyphs mean. */
#ifndef TUI_PANES_HELP_H
#define TUI_PANES_HELP_H

#include "tui/screen.h"

void help_open(struct screen *screen, int unused);

#endif
