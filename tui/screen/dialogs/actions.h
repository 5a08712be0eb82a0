/* The keys that change the selected workload. Each gathers what it needs, then opens a plan. */
#ifndef TUI_SCREEN_DIALOGS_ACTIONS_H
#define TUI_SCREEN_DIALOGS_ACTIONS_H

#include "tui/screen/screen.h"

/* Opens the dialog for whatever the action asks, or else its plan. */
void actions_begin(struct screen *screen, const struct rollout_view *view,
                   const struct action *action, bool full);

#endif
