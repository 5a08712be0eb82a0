/* Any two revisions of the selected workload, compared field by field. */
#ifndef TUI_PANES_DIFF_VIEW_H
#define TUI_PANES_DIFF_VIEW_H

#include "tui/screen.h"

void diff_view_open(struct screen *screen, int unused);

#endif
