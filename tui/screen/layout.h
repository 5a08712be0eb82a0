/* Where the dashboard's panes go, at any size. */
#ifndef TUI_SCREEN_LAYOUT_H
#define TUI_SCREEN_LAYOUT_H

#include "tui/term/canvas.h"

/* In the order of Tab. */
enum pane_id {
    PANE_LIST,
    PANE_WHY,
    PANE_SETS,
    PANE_PODS,
    PANE_REVISIONS,
    PANE_CONDITIONS,
    PANE_CHART,
    PANE_HAPPENINGS,
    PANE_COUNT
};

/*
 * Fills `boxes`, borders included, from the rows that each pane would like. A pane for which there
 * is no room gets an empty box. The chart wants any number but 0 while it has something to show.
 */
void layout_dashboard(struct rect body, const int wanted[PANE_COUNT],
                      struct rect boxes[PANE_COUNT]);

#endif
