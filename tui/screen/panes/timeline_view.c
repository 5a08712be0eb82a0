#include "tui/screen/panes/timeline_view.h"

#include "tui/screen/keymap.h"
#include "tui/screen/panes/pane.h"
#include "tui/widgets/box.h"
#include "tui/widgets/glyphs.h"

enum { CHART_FROM = 16, DETAIL_FROM = 12, DETAIL_ROWS = 2 };

struct timeline_view {
    struct layer layer;
    struct place place;
};

static void add_time(struct prose *prose, const char *label, const char *value)
{
    prose_printf(prose, PAINT_MUTED, "   %s ", label);
    prose_add(prose, PAINT_STRONG, value);
}

static struct prose compose_summary(struct frame *frame, const struct rollout_view *view,
                                    const struct timeline *timeline, int width)
{
    struct prose prose = prose_new(frame, width);
    bool stale = frame->stale || view->stale;
    struct glyph look = glyphs_of_view(view, stale);
    prose_printf(&prose, look.paint, "%s %s", look.glyph, look.word);
    bool resting = view->state == STATE_HEALTHY || view->state == STATE_DEGRADED;
    if (view->since && resting)
        add_time(&prose, "last rollout",
                 frame_printf(frame, "%s ago", frame_age(frame, view->since)));
    else if (view->since)
        add_time(&prose, "elapsed", frame_since(frame, view->since));
    if (view->deadline > frame->now && !resting)
        add_time(&prose, "deadline in", frame_until(frame, view->deadline));
    if (view->estimate > frame->now && !stale)
        add_time(&prose, "done in about", frame_until(frame, view->estimate));
    if (timeline->gap) {
        prose_line(&prose, PAINT_WARNING, "! ");
        prose_add(&prose, PAINT_WARNING, timeline->gap);
    }
    return prose;
}

static void draw(struct layer *layer, struct frame *frame, struct rect body,
                 const struct rollout_view *view)
{
    enum { SUMMARY, CHART, ENTRIES, DETAIL, BOXES };
    struct timeline_view *self = (struct timeline_view *)layer;
    struct timeline timeline = timeline_build(view);
    struct prose summary = compose_summary(frame, view, &timeline, box_inside(body).w);
    struct rect boxes[BOXES] = { 0 };
    int height = body.h;
    boxes[SUMMARY] = box_take_top(&body, summary.rows);
    if (height >= CHART_FROM)
        boxes[CHART] = box_take_top(&body, height * 3 / 10);
    boxes[ENTRIES] = body;
    if (height >= DETAIL_FROM && timeline.entry_count) {
        boxes[ENTRIES] = box_take_top(&body, body.h - DETAIL_ROWS - 3);
        boxes[DETAIL] = body;
    }
    box_draw(frame->canvas, boxes, BOXES);
    box_focus(frame->canvas, boxes[ENTRIES]);
    struct pen border = box_title(frame->canvas, boxes[SUMMARY], "Timeline", false);
    box_caption(&border, PAINT_MUTED, glyphs_target(frame, view));
    prose_draw(&summary, box_inside(boxes[SUMMARY]), NULL);
    if (boxes[CHART].h)
        availability_draw(&(struct pane){ frame, view, NULL, boxes[CHART], false, false },
                          &timeline);
    struct pane entries = { frame, view, &self->place, boxes[ENTRIES], true, false };
    timeline_pane_draw(&entries, &timeline, "What happened");
    if (boxes[DETAIL].h) {
        size_t chosen = timeline.entry_count - 1 - (size_t)self->place.scroll.cursor;
        prose_say(frame, box_inside(boxes[DETAIL]), PAINT_TEXT, timeline.entries[chosen].text);
    }
}

void timeline_view_open(struct screen *screen, const struct rollout_view *view)
{
    static const struct layer_type type = { SCOPE_TIMELINE, .describe = draw, .title = "Timeline" };
    struct timeline_view *self = screen_push(screen, &type, sizeof *self);
    self->layer.workload = xstrdup(view->uid);
    self->layer.scroll = &self->place.scroll;
    session_want(screen->session, RES_EVENTS);
    session_want(screen->session, RES_WARNINGS);
}
