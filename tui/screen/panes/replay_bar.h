/* Where a recording stands, and the keys that move it. */
#ifndef TUI_SCREEN_PANES_REPLAY_BAR_H
#define TUI_SCREEN_PANES_REPLAY_BAR_H

#include "tui/screen/screen.h"

/* False for a cluster, and for a saved list, which has nothing to play. */
bool replay_bar_shown(const struct screen *screen);

/* Takes its row, if it is shown, off the bottom of *area. */
void replay_bar_draw(struct screen *screen, struct frame *frame, struct rect *area);

/* Seeks if the point is on the track. */
bool replay_bar_click(struct screen *screen, int x, int y);

void replay_bar_toggle(struct screen *screen, int unused);
void replay_bar_speed(struct screen *screen, int direction);
void replay_bar_step(struct screen *screen, int direction);
void replay_bar_seek(struct screen *screen, int percent);

#endif
