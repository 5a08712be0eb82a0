/* Asks for a number of replicas, and shows the range of any autoscaler. */
#ifndef TUI_SCREEN_DIALOGS_SCALE_H
#define TUI_SCREEN_DIALOGS_SCALE_H

#include "tui/screen/screen.h"

void scale_open(struct screen *screen, const struct rollout_view *view,
                const struct action *action);

#endif
