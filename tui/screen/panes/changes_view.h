/* What changed lately, in all the workloads of the list. */
#ifndef TUI_SCREEN_PANES_CHANGES_VIEW_H
#define TUI_SCREEN_PANES_CHANGES_VIEW_H

#include "tui/screen/screen.h"

void changes_view_open(struct screen *screen, int unused);
/* Acts on the top layer, which must be this view. */
void changes_view_further(struct screen *screen, int unused);

#endif
