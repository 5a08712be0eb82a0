/* One container's log, followed: of one pod, or merged over the pods of a revision. */
#ifndef TUI_SCREEN_PANES_LOGS_H
#define TUI_SCREEN_PANES_LOGS_H

#include "tui/screen/screen.h"

/* For the pod under the cursor, else the one that best explains the state. */
void logs_open(struct screen *screen, const struct rollout_view *view);

/* These act on the top layer, which must be the logs. */
void logs_container(struct screen *screen, int unused);
void logs_previous(struct screen *screen, int unused);
void logs_next_pod(struct screen *screen, int unused);
void logs_merge(struct screen *screen, int unused);
void logs_times(struct screen *screen, int unused);
void logs_search(struct screen *screen, int unused);
void logs_compare(struct screen *screen, int unused);
bool logs_merged(const struct screen *screen);

#endif
