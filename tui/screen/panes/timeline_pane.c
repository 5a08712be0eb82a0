/* The two halves of the timeline: availability over time, and what happened when. */
#include "tui/screen/panes/pane.h"

#include "core/base/text.h"
#include "tui/widgets/box.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/glyphs.h"

void availability_draw(const struct pane *pane, const struct timeline *timeline)
{
    struct pen border = box_title(pane->frame->canvas, pane->box, "Available pods", pane->focused);
    chart_legend(pane->frame, &border, pane->view);
    chart_draw(pane->frame, box_inside(pane->box), pane->view, timeline);
}

static const struct column columns[] = {
    { .title = "UTC" },
    { "AGO", .rank = 2, .flags = COLUMN_RIGHT },
    { "SOURCE", .least = 17, .rank = 1 },
    { "WHAT", .least = 56 },
};

void timeline_pane_draw(const struct pane *pane, const struct timeline *timeline, const char *title)
{
    struct frame *frame = pane->frame;
    struct pen border = box_title(frame->canvas, pane->box, title, pane->focused);
    box_caption_right(&border, PAINT_MUTED, "newest first");
    if (!timeline->entry_count) {
        pane_say(pane, PAINT_MUTED, "Nothing has happened since rolltop began to watch.");
        return;
    }
    struct scroll *scroll = &pane->place->scroll;
    struct table *table = table_begin(frame, columns, COUNT(columns), rect_inset(pane->box, 1, 1),
                                      scroll, (int)timeline->entry_count);
    for (int i = scroll->top; i < scroll_end(scroll); i++) {
        const struct timeline_entry *entry = &timeline->entries[timeline->entry_count - 1 - i];
        table_text(table, PAINT_MUTED, arena_strdup(frame->arena, chrono_clock(entry->at).text));
        table_text(table, PAINT_MUTED, frame_age(frame, entry->at));
        table_text(table, PAINT_MUTED, entry->source);
        table_text(table, glyphs_of_tone(entry->tone),
                   entry->count > 1 ? frame_printf(frame, "%d× %s", entry->count, entry->text)
                                    : entry->text);
    }
    pane_table_end(pane, table);
    pane_point(pane, timeline->entries[timeline->entry_count - 1 - scroll->cursor].text);
}
