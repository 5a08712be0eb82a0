#include "tui/screen/panes/dashboard.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "tui/screen/keymap.h"
#include "tui/screen/panes/list.h"
#include "tui/screen/panes/pane.h"
#include "tui/widgets/box.h"
#include "tui/widgets/glyphs.h"

struct dashboard {
    struct layer layer;
    struct list list;
    struct place places[PANE_COUNT];
    char *described; /* the uid that the places are about */
    enum pane_id focus;
    bool zoomed, paused;
    struct rect boxes[PANE_COUNT]; /* as last drawn */
};

static void focus_on(struct dashboard *dashboard, enum pane_id pane)
{
    dashboard->focus = pane;
    dashboard->layer.scroll =
        pane == PANE_LIST ? &dashboard->list.scroll : &dashboard->places[pane].scroll;
}

static void forget_places(struct dashboard *dashboard)
{
    for (enum pane_id pane = 0; pane < PANE_COUNT; pane++)
        free(dashboard->places[pane].uid);
    memset(dashboard->places, 0, sizeof dashboard->places);
    xreplace(&dashboard->described, NULL);
}

/* A focused pane for which there is no room takes the whole body, as a zoomed one does. */
static void lay_out(struct dashboard *dashboard, const struct rollout_view *view, int rows,
                    int why_rows, struct rect body)
{
    struct rect *boxes = dashboard->boxes;
    if (view && !dashboard->zoomed) {
        int wanted[PANE_COUNT] = { [PANE_LIST] = rows,
                                   [PANE_WHY] = why_rows,
                                   [PANE_SETS] = sets_rows(view),
                                   [PANE_PODS] = (int)view->pod_count + view->budget.applies,
                                   [PANE_REVISIONS] = (int)view->revision_count,
                                   [PANE_CONDITIONS] = (int)view->condition_count };
        layout_dashboard(body, wanted, boxes);
        if (boxes[dashboard->focus].h)
            return;
    }
    memset(dashboard->boxes, 0, sizeof dashboard->boxes);
    boxes[dashboard->focus] = body;
}

static void draw_pane(const struct dashboard *dashboard, enum pane_id id, const struct pane *pane,
                      const struct prose *why, const struct timeline *timeline)
{
    static void (*const plain[PANE_COUNT])(const struct pane *) = {
        [PANE_SETS] = sets_draw,
        [PANE_PODS] = pods_draw,
        [PANE_REVISIONS] = revisions_draw,
        [PANE_CONDITIONS] = conditions_draw,
    };
    struct frame *frame = pane->frame;
    if (id == PANE_WHY) {
        why_draw(pane, why,
                 !session_read_only(dashboard->layer.screen->session) ||
                     session_replay(dashboard->layer.screen->session));
        return;
    }
    if (id == PANE_CHART)
        availability_draw(pane, timeline);
    else if (id == PANE_HAPPENINGS)
        timeline_pane_draw(pane, timeline, "Recent events");
    else
        plain[id](pane);
    if (frame->stale || pane->view->stale)
        canvas_tint(frame->canvas, rect_inset(pane->box, 1, 1), PAINT_MUTED);
    if (pane->zoomed) {
        struct pen border = pen_at(frame->canvas, rect_inset(pane->box, 1, 0), pane->box.h - 1);
        box_caption_right(&border, PAINT_KEY, "Esc unzooms");
        box_caption(&border, PAINT_STRONG, glyphs_target(frame, pane->view));
    }
}

static void draw(struct layer *layer, struct frame *frame, struct rect body)
{
    struct dashboard *dashboard = (struct dashboard *)layer;
    struct session *session = layer->screen->session;
    dashboard->list.anchored |= dashboard->focus != PANE_LIST || layer->screen->top != layer;
    int rows = list_update(&dashboard->list, session);
    if (!text_is(dashboard->described, dashboard->list.selected)) {
        forget_places(dashboard);
        dashboard->described = xstrdup(dashboard->list.selected);
    }
    const struct rollout_view *view = screen_view(layer->screen, dashboard->described, frame);
    dashboard->paused = view && view->paused;
    struct prose why = { 0 };
    if (view)
        why = why_compose(frame, view, box_inside(body).w);
    else
        focus_on(dashboard, PANE_LIST);

    const struct rect *boxes = dashboard->boxes;
    lay_out(dashboard, view, rows, why.rows, body);
    box_draw(frame->canvas, boxes, PANE_COUNT);
    box_focus(frame->canvas, boxes[dashboard->focus]);
    if (boxes[PANE_LIST].h)
        list_draw(&dashboard->list, session, frame, boxes[PANE_LIST],
                  dashboard->focus == PANE_LIST);
    struct timeline timeline = { 0 };
    if (view && (boxes[PANE_CHART].h || boxes[PANE_HAPPENINGS].h))
        timeline = timeline_build(view);
    for (enum pane_id id = PANE_WHY; view && id < PANE_COUNT; id++) {
        struct pane pane = { frame,
                             view,
                             &dashboard->places[id],
                             boxes[id],
                             dashboard->focus == id,
                             boxes[id].h == body.h };
        if (boxes[id].h)
            draw_pane(dashboard, id, &pane, &why, &timeline);
    }
}

static void stop_filtering(struct layer *layer)
{
    layer->editor = NULL;
    layer->scope = SCOPE_DASHBOARD;
}

static void accept(struct layer *layer)
{
    struct dashboard *dashboard = (struct dashboard *)layer;
    if (layer->editor)
        stop_filtering(layer);
    else
        dashboard->zoomed = !dashboard->zoomed;
}

static void back(struct layer *layer)
{
    struct dashboard *dashboard = (struct dashboard *)layer;
    if (!layer->editor && dashboard->zoomed)
        dashboard->zoomed = false;
    else if (dashboard->focus != PANE_LIST)
        focus_on(dashboard, PANE_LIST);
    else
        editor_set(&dashboard->list.filter, "");
    stop_filtering(layer);
}

/* The chart has nothing to move in, and the timeline has a view of its own. */
static void next(struct layer *layer, int step)
{
    struct dashboard *dashboard = (struct dashboard *)layer;
    int from = MIN((int)dashboard->focus, PANE_CHART - (step > 0));
    if (!layer->editor)
        focus_on(dashboard, (enum pane_id)((from + step + PANE_CHART) % PANE_CHART));
}

static void point(struct layer *layer, int x, int y)
{
    struct dashboard *dashboard = (struct dashboard *)layer;
    for (enum pane_id pane = 0; pane < PANE_COUNT && !layer->editor; pane++) {
        struct rect box = dashboard->boxes[pane];
        /* A shared border belongs to the pane whose title is on it. */
        box.h--;
        if (pane != PANE_CHART && rect_contains(box, x, y))
            focus_on(dashboard, pane);
    }
}

void dashboard_reset(struct layer *layer)
{
    struct dashboard *dashboard = (struct dashboard *)layer;
    list_free(&dashboard->list);
    forget_places(dashboard);
    focus_on(dashboard, PANE_LIST);
}

struct layer *dashboard_open(struct screen *screen)
{
    static const struct layer_type type = { .scope = SCOPE_DASHBOARD,
                                            .draw = draw,
                                            .accept = accept,
                                            .back = back,
                                            .next = next,
                                            .point = point,
                                            .release = dashboard_reset };
    struct dashboard *dashboard = screen_push(screen, &type, sizeof *dashboard);
    focus_on(dashboard, PANE_LIST);
    return &dashboard->layer;
}

const struct row *dashboard_selection(const struct layer *layer)
{
    const char *uid = ((const struct dashboard *)layer)->list.selected;
    return uid ? workload_list_find(session_workloads(layer->screen->session), uid) : NULL;
}

bool dashboard_paused(const struct layer *layer)
{
    return ((const struct dashboard *)layer)->paused;
}

const char *dashboard_pointed(const struct layer *layer, enum pane_id pane)
{
    return ((const struct dashboard *)layer)->places[pane].uid;
}

const struct revision *dashboard_revision(const struct layer *layer,
                                          const struct rollout_view *view)
{
    const char *uid = dashboard_pointed(layer, ((const struct dashboard *)layer)->focus);
    for (size_t i = 0; uid && i < view->revision_count; i++)
        if (text_starts(uid, view->revisions[i].uid))
            return &view->revisions[i];
    return NULL;
}

void dashboard_filter(struct screen *screen, int unused)
{
    (void)unused;
    struct dashboard *dashboard = (struct dashboard *)screen->dashboard;
    focus_on(dashboard, PANE_LIST);
    dashboard->layer.editor = &dashboard->list.filter;
    dashboard->layer.scope = SCOPE_FILTER;
}
