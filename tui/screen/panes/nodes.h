/* The nodes, the pods on one of them, and how their workloads fare elsewhere. */
#ifndef TUI_SCREEN_PANES_NODES_H
#define TUI_SCREEN_PANES_NODES_H

#include "tui/screen/screen.h"

void nodes_open(struct screen *screen, int unused);

/* These act on the top layer, which must be this view. */
void nodes_cordon(struct screen *screen, int unused); /* or uncordon */
void nodes_evacuate(struct screen *screen, int force);
bool nodes_cordoned(const struct screen *screen);

#endif
