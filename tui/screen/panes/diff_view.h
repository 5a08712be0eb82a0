/* Any two revisions of the selected workload, compared field by field. */
#ifndef TUI_SCREEN_PANES_DIFF_VIEW_H
#define TUI_SCREEN_PANES_DIFF_VIEW_H

#include "tui/screen/screen.h"

void diff_view_open(struct screen *screen, const struct rollout_view *view);

#endif
