/* Each pod, whether it counts as available, and the totals against the rollout's budget. */
#include "tui/screen/panes/pane.h"

#include <string.h>

#include "core/base/text.h"
#include "tui/widgets/box.h"
#include "tui/widgets/glyphs.h"

/* With fewer rows inside its border, the pane has none to spare for the budget. */
enum { BUDGET_ROW_FROM = 4 };

static void draw_available(const struct pane *pane, struct pen *border)
{
    /* Not the controller's count, which for blue-green leaves out the pods of one side. */
    int available = 0;
    for (size_t i = 0; i < pane->view->pod_count; i++)
        available += pane->view->pods[i].available;
    box_caption(border, view_is_down(pane->view) ? PAINT_ERROR : PAINT_MUTED,
                frame_printf(pane->frame, "%d available", available));
}

/* The counts go in the title. So do the limits, or else in the last row, which `pane` then loses.
 */
static void draw_budget(struct pane *pane, struct pen *border)
{
    struct frame *frame = pane->frame;
    const struct budget *budget = &pane->view->budget;
    enum paint paint = budget->breached || view_is_down(pane->view) ? PAINT_ERROR : PAINT_MUTED;
    const char *available =
        frame_printf(frame, "%s%d available", budget->breached ? "! " : "", budget->available);
    if (box_caption(border, paint,
                    frame_printf(frame, "%s (minimum %d), %d in total (maximum %d)", available,
                                 budget->min_available, budget->pods, budget->max_pods)))
        return;
    if (!box_caption(border, paint,
                     frame_printf(frame, "%s, %d in total", available, budget->pods)))
        box_caption(border, paint, available);
    struct rect inside = box_inside(pane->box);
    if (inside.h < BUDGET_ROW_FROM)
        return;
    struct pen row = pen_at(frame->canvas, inside, inside.h - 1);
    const char *limits = frame_printf(frame, "Minimum %d available, maximum %d in total",
                                      budget->min_available, budget->max_pods);
    if (text_width(limits) > inside.w)
        limits = frame_printf(frame, "Min %d available, max %d in total", budget->min_available,
                              budget->max_pods);
    pen_text(&row, paint, limits);
    pane->box.h--;
}

static const struct column columns[] = {
    { .title = "" },
    { "NAME", .least = 7, .flags = COLUMN_TAIL | COLUMN_CLOSE },
    { "REV", .rank = 2, .flags = COLUMN_RIGHT },
    { "STATUS", .least = 25 },
    { "AVAILABLE", .rank = 1 },
    { "RST", .rank = 3, .flags = COLUMN_RIGHT },
    { "AGE", .rank = 5, .flags = COLUMN_RIGHT | COLUMN_SPARE },
    { "NODE", .least = 10, .rank = 4, .flags = COLUMN_NAME },
};

static const char *status_text(const struct pane *pane, const struct view_pod *pod)
{
    const struct pod *facts = pod->object->pod;
    if (pod->available_at && pod->fault == CAUSE_NONE) {
        return frame_printf(pane->frame, "%s, available in %s", facts->status,
                            frame_until(pane->frame, pod->available_at));
    }
    return facts->status;
}

static const char *availability_text(const struct pane *pane, const struct view_pod *pod)
{
    if (pod->available_at)
        return frame_printf(pane->frame, "in %s", frame_until(pane->frame, pod->available_at));
    if (pod->available)
        return "yes";
    return pod->replica && !pod->object->pod->ready ? "not ready" : "no";
}

/* A cloud's nodes all have one long domain. */
static const char *node_text(const struct pane *pane, const char *node)
{
    enum { SHORT_NAME = 24 };
    bool whole = pane->zoomed || strlen(node) <= SHORT_NAME;
    return whole ? node : arena_strndup(pane->frame->arena, node, strcspn(node, "."));
}

static void add_pod(struct table *table, const struct pane *pane, const struct view_pod *pod)
{
    enum { WIDE = 76 };
    const struct object *object = pod->object;
    enum pod_glyph sort = glyphs_classify_pod(pod);
    struct glyph look = glyphs_of_pod(sort);
    bool wide = pane->box.w >= WIDE;
    table_text(table, look.paint, look.glyph);
    table_text(table, sort == POD_LEAVING ? PAINT_MUTED : PAINT_TEXT,
               pane_child_name(pane, object->name));
    table_text(table, pod->revision ? glyphs_of_roles(pod->revision->roles) : PAINT_MUTED,
               glyphs_number(pane->frame, pod->revision ? pod->revision->number : 0));
    table_text(table, sort == POD_AVAILABLE ? PAINT_TEXT : look.paint,
               wide ? object->pod->status : status_text(pane, pod));
    table_text(table, look.paint, wide ? availability_text(pane, pod) : NULL);
    table_text(table, PAINT_WARNING,
               object->pod->restarts ? frame_count(pane->frame, object->pod->restarts) : NULL);
    table_text(table, PAINT_MUTED, frame_age(pane->frame, object->created));
    table_text(table, PAINT_MUTED, node_text(pane, text_or(object->pod->node, "-")));
}

void pods_draw(const struct pane *whole)
{
    struct pane rest = *whole, *pane = &rest;
    const struct rollout_view *view = pane->view;
    struct pen border = box_title(pane->frame->canvas, pane->box, "Pods", pane->focused);
    if (!view->pods_known) {
        pane_say(pane, PAINT_WARNING, text_or(view->pods_problem, "Not known."));
        return;
    }
    if (view->budget.applies)
        draw_budget(pane, &border);
    else
        draw_available(pane, &border);
    if (!view->pod_count) {
        pane_say(pane, PAINT_MUTED, "No pods.");
        return;
    }
    const char **uids = arena_array(pane->frame->arena, view->pod_count, sizeof *uids);
    for (size_t i = 0; i < view->pod_count; i++)
        uids[i] = view->pods[i].object->uid;
    struct table *table = pane_table(pane, columns, COUNT(columns), uids, view->pod_count);
    for (int i = pane->place->scroll.top; i < scroll_end(&pane->place->scroll); i++)
        add_pod(table, pane, &view->pods[i]);
    pane_table_end(pane, table);
    pane_point(pane, view->pods[pane->place->scroll.cursor].object->name);
}
