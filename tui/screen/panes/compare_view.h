/* What the new pods print that the old ones do not. */
#ifndef TUI_SCREEN_PANES_COMPARE_VIEW_H
#define TUI_SCREEN_PANES_COMPARE_VIEW_H

#include "tui/screen/screen.h"

void compare_view_open(struct screen *screen, const struct rollout_view *view);
/* The same for a given container. */
void compare_view_open_at(struct screen *screen, const struct rollout_view *view,
                          const char *container);

/* Reads the logs again, or those of the next container. The top layer must be this view. */
void compare_view_read(struct screen *screen, int next_container);

#endif
