/* The keys that change the selected workload. Each gathers what it needs, then opens a plan. */
#ifndef TUI_SCREEN_DIALOGS_ACTIONS_H
#define TUI_SCREEN_DIALOGS_ACTIONS_H

#include "tui/screen/screen.h"

/* For an enum action that needs nothing more. */
void actions_plan(struct screen *screen, int action);

/* Resumes instead, if the workload is shown as paused. */
void actions_pause(struct screen *screen, int action);

void actions_promote_fully(struct screen *screen, int action);
void actions_scale(struct screen *screen, int action);
void actions_set_image(struct screen *screen, int action);
void actions_hold(struct screen *screen, int action);

#endif
