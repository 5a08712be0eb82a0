/* Available pods over time, the new revision's under the old ones'. */
#ifndef TUI_WIDGETS_CHART_H
#define TUI_WIDGETS_CHART_H

#include "core/rollout/timeline.h"
#include "tui/widgets/pen.h"

/* Names the glyphs, at the right end of a border. */
void chart_legend(struct pen *border);

void chart_draw(struct frame *frame, struct rect area, const struct rollout_view *view,
                const struct timeline *timeline);

#endif
