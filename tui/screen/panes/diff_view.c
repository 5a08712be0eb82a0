#include "tui/screen/panes/diff_view.h"

#include <stdlib.h>

#include "tui/screen/keymap.h"
#include "tui/screen/panes/dashboard.h"
#include "tui/screen/panes/pane.h"
#include "tui/widgets/box.h"
#include "tui/widgets/changes.h"
#include "tui/widgets/glyphs.h"

enum part { FROM, TO, CHANGES, PARTS };

struct diff_view {
    struct layer layer;
    /* With no uid, TO is the template that is wanted, which may not be a revision yet. */
    struct place places[PARTS];
    enum part focus;
    struct rect boxes[2];
};

static void focus_on(struct diff_view *self, enum part part)
{
    self->focus = part;
    self->layer.scroll = &self->places[part].scroll;
}

static const struct revision *revision_at(struct diff_view *self, enum part end,
                                          const struct rollout_view *view, const char **uids)
{
    struct place *place = &self->places[end];
    if (!place->uid && !place->scroll.moved && view->current)
        place->scroll.cursor = (int)(view->current - view->revisions);
    pane_follow(place, uids, view->revision_count);
    if (!view->revision_count)
        return NULL;
    return place->uid ? &view->revisions[place->scroll.cursor] : view->current;
}

static const char *name_of(struct frame *frame, const struct revision *revision)
{
    return revision ? frame_printf(frame, "revision %s", glyphs_number(frame, revision->number))
                    : "the current spec";
}

static void draw(struct layer *layer, struct frame *frame, struct rect body,
                 const struct rollout_view *view)
{
    struct diff_view *self = (struct diff_view *)layer;
    const char **uids = revisions_uids(frame, view);
    const struct revision *from = revision_at(self, FROM, view, uids);
    const struct revision *to = revision_at(self, TO, view, uids);
    const char **marks = arena_array(frame->arena, view->revision_count, sizeof *marks);
    if (from)
        marks[from - view->revisions] = "from";
    if (to)
        marks[to - view->revisions] = from == to ? "both" : "to";

    struct rect *boxes = self->boxes;
    boxes[0] = box_take_top(&body, clamp((int)view->revision_count + 1, 1, body.h / 3));
    boxes[1] = body;
    bool reading = self->focus == CHANGES;
    box_draw(frame->canvas, boxes, 2);
    box_focus(frame->canvas, boxes[reading]);
    struct pen border = box_title(frame->canvas, boxes[0], "Diff", !reading);
    box_caption(&border, PAINT_MUTED, glyphs_target(frame, view));
    if (!reading)
        box_caption_right(&border, PAINT_KEY,
                          self->focus == FROM ? "↑↓ picks the \"from\" revision"
                                              : "↑↓ picks the \"to\" revision");
    struct place *end = &self->places[reading ? FROM : self->focus];
    revisions_table(&(struct pane){ frame, view, end, boxes[0], !reading, true }, marks);

    box_title(frame->canvas, boxes[1],
              frame_printf(frame, "From %s to %s", name_of(frame, from), name_of(frame, to)),
              reading);
    struct prose prose = prose_new(frame, box_inside(body).w);
    changes_between(&prose, from ? from->template : NULL, to ? to->template : view->template,
                    IMAGES_WHOLE);
    pane_prose(&(struct pane){ frame, view, &self->places[CHANGES], body, reading, false }, &prose);
}

static void next(struct layer *layer, int step)
{
    struct diff_view *self = (struct diff_view *)layer;
    focus_on(self, (enum part)(((int)self->focus + step + PARTS) % PARTS));
}

static void point(struct layer *layer, int x, int y)
{
    struct diff_view *self = (struct diff_view *)layer;
    if (rect_contains(self->boxes[1], x, y))
        focus_on(self, CHANGES);
    else if (self->focus == CHANGES)
        focus_on(self, FROM);
}

static void release(struct layer *layer)
{
    struct diff_view *self = (struct diff_view *)layer;
    for (enum part part = 0; part < PARTS; part++)
        free(self->places[part].uid);
}

void diff_view_open(struct screen *screen, const struct rollout_view *view)
{
    static const struct layer_type type = { SCOPE_DIFF,   .describe = draw, .title = "Diff",
                                            .next = next, .point = point,   .release = release };
    const struct revision *from = dashboard_revision(screen->dashboard, view);
    if (!from || from == view->current)
        from = view_baseline(view);
    struct diff_view *self = screen_push(screen, &type, sizeof *self);
    self->layer.workload = xstrdup(view->uid);
    self->places[FROM].uid = from ? xstrdup(from->uid) : NULL;
    focus_on(self, FROM);
}
