#include "tui/screen/panes/logs.h"

#include <stdlib.h>
#include <string.h>

#include "api/session/log_follow.h"
#include "core/base/text.h"
#include "tui/screen/keymap.h"
#include "tui/screen/panes/compare_view.h"
#include "tui/screen/panes/dashboard.h"
#include "tui/widgets/box.h"
#include "tui/widgets/log_lines.h"
#include "tui/widgets/prose.h"

enum { TAIL_LINES = 1000, MOST_LINES = 5000, MOST_BYTES = 2 << 20, MOST_STATUS_ROWS = 4 };

struct logs {
    struct layer layer;
    char *workload_uid, *pod_uid, *pod;
    char *revision_uid; /* the pod's, or NULL */
    int64_t revision;
    char *containers; /* as in struct pod */
    char *container;
    bool previous, merged;

    struct log_follow *follow;
    struct log_lines_view lines;
    struct editor search;
};

static void on_changed(void *user)
{
    struct screen *screen = user;
    screen->changed(screen->user);
}

static const struct view_pod *find_pod(const struct rollout_view *view, const char *uid)
{
    for (size_t i = 0; view && i < view->pod_count; i++)
        if (text_is(view->pods[i].object->uid, uid))
            return &view->pods[i];
    return NULL;
}

static const struct rollout_view *view_of(const struct logs *logs)
{
    return screen_view(logs->layer.screen, logs->workload_uid, NULL);
}

/* What is on the screen may be the last copy of a log, so it stays unless there is another. */
static bool can_read(const struct logs *logs, const struct rollout_view *view, bool merged)
{
    const struct revision *revision = log_find_revision(view, logs->revision_uid);
    bool can = merged ? view && (revision || !logs->revision_uid) &&
                            log_sample_pods(view, revision, NULL, 0)
                      : find_pod(view, logs->pod_uid) != NULL;
    if (!can)
        screen_notify(logs->layer.screen, PAINT_WARNING, "No other log is left: %s",
                      merged ? "this revision has no pods" : "the pod is gone");
    return can;
}

static void start_afresh(struct logs *logs, const struct rollout_view *view)
{
    struct log_wish wish = { logs->merged ? NULL : find_pod(view, logs->pod_uid),
                             log_find_revision(view, logs->revision_uid),
                             logs->container,
                             logs->previous,
                             .follow = true,
                             .tail_lines = TAIL_LINES,
                             .most_lines = MOST_LINES,
                             .most_bytes = MOST_BYTES,
                             .changed = on_changed,
                             .user = logs->layer.screen };
    log_follow_close(logs->follow);
    logs->follow = log_follow_open(logs->layer.screen->session, view, &wish);
    logs->lines.scrolled = false;
    logs->lines.marks = logs->merged;
}

static void take_pod(struct logs *logs, const struct view_pod *pod)
{
    xreplace(&logs->pod_uid, pod->object->uid);
    xreplace(&logs->pod, pod->object->name);
    xreplace(&logs->revision_uid, pod->revision ? pod->revision->uid : NULL);
    xreplace(&logs->containers, text_or(pod->object->pod->containers, ""));
    logs->revision = pod->revision ? pod->revision->number : 0;
}

static void choose_pod(struct logs *logs, const struct rollout_view *view,
                       const struct view_pod *pod)
{
    take_pod(logs, pod);
    xreplace(&logs->container, log_choose_container(view, pod));
    logs->previous = logs->merged = false;
    start_afresh(logs, view);
}

static void draw_title(const struct logs *logs, struct frame *frame, struct pen *border)
{
    if (log_follow_ended(logs->follow))
        box_caption_right(border, PAINT_MUTED, "■ ended");
    else if (frame->stale)
        box_caption_right(border, PAINT_WARNING, "? stale");
    else if (logs->lines.scrolled)
        box_caption_right(border, PAINT_PAUSED, "‖ scrolled");
    else
        box_caption_right(border, PAINT_GOOD, "● following");
    if (logs->previous)
        box_caption_right(border, PAINT_BADGE, "previous run");
    const char *name = logs->pod;
    if (logs->merged)
        name = logs->revision ? frame_printf(frame, "revision %lld", (long long)logs->revision)
                              : "its pods";
    pen_tail(border, PAINT_STRONG, frame_printf(frame, " %s › %s ", name, logs->container));
}

static void draw_pods(const struct logs *logs, struct frame *frame, struct pen *border)
{
    const struct log_follow *follow = logs->follow;
    const struct object *pod = store_get(session_store(logs->layer.screen->session), logs->pod_uid);
    if (!logs->merged)
        box_caption_right(border, pod ? PAINT_MUTED : PAINT_WARNING,
                          pod ? frame_printf(frame, "%s, %d restart%s", pod->pod->status,
                                             pod->pod->restarts, text_plural(pod->pod->restarts))
                              : "the pod is gone");
    else if (follow->source_count < follow->pod_count)
        box_caption_right(border, PAINT_WARNING,
                          frame_printf(frame, "sample: %zu of %zu pods", follow->source_count,
                                       follow->pod_count));
    else
        box_caption_right(border, follow->pod_count ? PAINT_MUTED : PAINT_WARNING,
                          follow->pod_count ? frame_printf(frame, "%zu pod%s", follow->pod_count,
                                                           text_plural((int64_t)follow->pod_count))
                                            : "its pods are gone");
}

static void draw_remarks(const struct logs *logs, struct frame *frame, struct pen *border,
                         const struct log_selection *selection)
{
    const struct log_follow *follow = logs->follow;
    draw_pods(logs, frame, border);
    if (*selection->search) {
        const char *count =
            frame_printf(frame, "%d of %zu lines", selection->count, follow->merge.count);
        if (!box_caption(border, PAINT_BADGE,
                         frame_printf(frame, "/%s: %s", selection->search, count)))
            box_caption(border, PAINT_BADGE, count);
    }
    if (log_follow_cut(follow) || follow->merge.dropped)
        box_caption(border, PAINT_MUTED, "earlier lines are cut");
    if (logs->lines.times)
        box_caption(border, PAINT_MUTED, "UTC");
    if (strchr(logs->containers, ','))
        box_caption(border, PAINT_MUTED, frame_printf(frame, "containers: %s", logs->containers));
}

static void add_status(const struct logs *logs, struct prose *status, int matches)
{
    const struct log_follow *follow = logs->follow;
    const struct log_source *first = NULL;
    int failed = 0;
    for (const struct log_source *source = follow->sources + FOLLOW_PODS;
         source-- > follow->sources;) {
        first = source->why.code ? source : first;
        failed += source->why.code != ERR_NONE;
    }
    if (first) {
        prose_line(status, PAINT_ERROR, "✗ ");
        if (logs->merged)
            prose_printf(status, PAINT_ERROR, "%s%s: ", log_pod_mark(first->name),
                         failed > 1 ? frame_printf(status->frame, " and %d more", failed - 1) : "");
        prose_add(status, PAINT_ERROR, first->why.message);
    } else if (!follow->merge.count) {
        prose_add(status, PAINT_MUTED,
                  log_follow_ended(follow) ? "The log is empty." : "No output yet.");
    } else if (!matches) {
        prose_add(status, PAINT_MUTED, "No line has that text. Esc clears the search.");
    }
}

static void draw(struct layer *layer, struct frame *frame, struct rect body)
{
    struct logs *logs = (struct logs *)layer;
    frame_expire(frame, log_follow_tend(logs->follow, logs->merged ? view_of(logs) : NULL));
    log_merge_settle(&logs->follow->merge);
    struct log_selection selection =
        log_lines_select(frame, &logs->follow->merge, logs->search.text);

    struct pen border = box_single(frame->canvas, body, "Logs");
    draw_title(logs, frame, &border);
    border = pen_at(frame->canvas, rect_inset(body, 1, 0), body.h - 1);
    draw_remarks(logs, frame, &border, &selection);

    struct rect area = box_inside(body);
    struct prose status = prose_new(frame, area.w);
    add_status(logs, &status, selection.count);
    int rows = selection.count ? MIN(status.rows, MOST_STATUS_ROWS) : status.rows;
    prose_draw(&status, rect_take_top(&area, rows), NULL);
    log_lines_draw(&logs->lines, frame, area, &selection);
    scroll_draw(&logs->lines.scroll, frame->canvas, body);
}

static void keep_search(struct layer *layer)
{
    layer->editor = NULL;
    layer->scope = SCOPE_LOGS;
}

static void back(struct layer *layer)
{
    struct logs *logs = (struct logs *)layer;
    if (!layer->editor && !*logs->search.text) {
        screen_close(layer);
        return;
    }
    editor_set(&logs->search, "");
    keep_search(layer);
}

static void release(struct layer *layer)
{
    struct logs *logs = (struct logs *)layer;
    log_follow_close(logs->follow);
    free(logs->workload_uid);
    free(logs->pod_uid);
    free(logs->pod);
    free(logs->revision_uid);
    free(logs->containers);
    free(logs->container);
}

void logs_open(struct screen *screen, const struct rollout_view *view)
{
    static const struct layer_type type = { SCOPE_LOGS, .draw = draw, .accept = keep_search,
                                            .back = back, .release = release };
    if (!view->pod_count) {
        screen_notify(screen, PAINT_WARNING, "No logs: %s",
                      text_or(view->pods_problem, "there are no pods"));
        return;
    }
    const struct view_pod *pod = find_pod(view, dashboard_pointed(screen->dashboard, PANE_PODS));
    struct logs *logs = screen_push(screen, &type, sizeof *logs);
    logs->layer.scroll = &logs->lines.scroll;
    logs->workload_uid = xstrdup(view->uid);
    choose_pod(logs, view, pod ? pod : view->pods);
}

void logs_container(struct screen *screen, int unused)
{
    (void)unused;
    struct logs *logs = (struct logs *)screen->top;
    const struct rollout_view *view = view_of(logs);
    if (!can_read(logs, view, logs->merged))
        return;
    xreplace(&logs->container,
             log_next_container(&screen->arena, logs->containers, logs->container));
    start_afresh(logs, view);
}

void logs_previous(struct screen *screen, int unused)
{
    (void)unused;
    struct logs *logs = (struct logs *)screen->top;
    const struct rollout_view *view = view_of(logs);
    if (!can_read(logs, view, logs->merged))
        return;
    logs->previous = !logs->previous;
    start_afresh(logs, view);
}

void logs_next_pod(struct screen *screen, int unused)
{
    (void)unused;
    struct logs *logs = (struct logs *)screen->top;
    const struct rollout_view *view = view_of(logs);
    if (!view || !view->pod_count)
        return;
    const struct view_pod *pod = find_pod(view, logs->pod_uid);
    size_t next = pod ? (size_t)(pod - view->pods) + 1 : 0;
    choose_pod(logs, view, &view->pods[next % view->pod_count]);
}

void logs_merge(struct screen *screen, int unused)
{
    (void)unused;
    struct logs *logs = (struct logs *)screen->top;
    const struct rollout_view *view = view_of(logs);
    const struct view_pod *other;
    if (logs->merged && view && !find_pod(view, logs->pod_uid) &&
        log_sample_pods(view, log_find_revision(view, logs->revision_uid), &other, 1))
        take_pod(logs, other);
    if (!can_read(logs, view, !logs->merged))
        return;
    logs->merged = !logs->merged;
    start_afresh(logs, view);
}

bool logs_merged(const struct screen *screen)
{
    return screen->top->type->draw == draw && ((const struct logs *)screen->top)->merged;
}

void logs_times(struct screen *screen, int unused)
{
    (void)unused;
    struct logs *logs = (struct logs *)screen->top;
    logs->lines.times = !logs->lines.times;
}

void logs_search(struct screen *screen, int unused)
{
    (void)unused;
    struct logs *logs = (struct logs *)screen->top;
    logs->layer.editor = &logs->search;
    logs->layer.scope = SCOPE_LOG_SEARCH;
}

void logs_compare(struct screen *screen, int unused)
{
    (void)unused;
    const struct logs *logs = (struct logs *)screen->top;
    const struct rollout_view *view = view_of(logs);
    if (view)
        compare_view_open_at(screen, view, logs->container);
    else
        screen_notify(screen, PAINT_WARNING, "The workload was deleted");
}
