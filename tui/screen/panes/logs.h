/* One container's log, followed. */
#ifndef TUI_SCREEN_PANES_LOGS_H
#define TUI_SCREEN_PANES_LOGS_H

#include "tui/screen/screen.h"

/* For the pod under the cursor, else the one that best explains the state. */
void logs_open(struct screen *screen, const struct rollout_view *view);

/* These act on the top layer, which must be the logs. */
void logs_container(struct screen *screen, int unused);
void logs_previous(struct screen *screen, int unused);
void logs_next_pod(struct screen *screen, int unused);

#endif
