/* The selected workload's timeline, full screen. */
#ifndef TUI_SCREEN_PANES_TIMELINE_VIEW_H
#define TUI_SCREEN_PANES_TIMELINE_VIEW_H

#include "tui/screen/screen.h"

void timeline_view_open(struct screen *screen, const struct rollout_view *view);

#endif
