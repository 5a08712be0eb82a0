#include "tui/screen/panes/logs.h"

#include <stdlib.h>
#include <string.h>

#include "api/session/log_stream.h"
#include "core/base/text.h"
#include "tui/screen/keymap.h"
#include "tui/screen/panes/dashboard.h"
#include "tui/widgets/box.h"
#include "tui/widgets/log_buffer.h"
#include "tui/widgets/prose.h"

enum { TAIL_LINES = 1000 };

struct logs {
    struct layer layer;
    char *workload_uid, *pod_uid, *namespace, *pod;
    char *containers; /* as in struct pod */
    char *container;
    bool previous;

    struct log_stream *stream;
    uint64_t pod_version; /* when the stream was opened */
    bool ended, replace;  /* replace: the lines stay until the new stream has one */
    struct error why;
    struct log_buffer buffer;

    /* Lines wrap, so the cursor is the line at the bottom; on the last line it follows. */
    struct scroll scroll;
    bool following;
};

static void on_line(void *user, const char *text)
{
    struct logs *logs = user;
    if (logs->replace)
        log_buffer_clear(&logs->buffer);
    logs->replace = false;
    logs->scroll.cursor -= (int)log_buffer_add(&logs->buffer, text);
    logs->layer.screen->changed(logs->layer.screen->user);
}

static void on_end(void *user, const struct error *why)
{
    struct logs *logs = user;
    logs->ended = true;
    logs->why = *why;
    logs->layer.screen->changed(logs->layer.screen->user);
}

static const struct object *pod_of(const struct logs *logs)
{
    return store_get(session_store(logs->layer.screen->session), logs->pod_uid);
}

static void reopen(struct logs *logs)
{
    if (logs->stream)
        log_stream_close(logs->stream);
    const struct object *pod = pod_of(logs);
    logs->pod_version = pod ? pod->version : 0;
    logs->why = (struct error){ 0 };
    logs->replace = true;
    struct log_request request = { logs->namespace, logs->pod, logs->container, logs->previous,
                                   TAIL_LINES };
    struct log_handler handler = { on_line, on_end, logs };
    logs->stream = log_stream_open(logs->layer.screen->session, &request, &handler, &logs->why);
    logs->ended = !logs->stream;
}

static void start_afresh(struct logs *logs)
{
    log_buffer_clear(&logs->buffer);
    logs->following = true;
    reopen(logs);
}

static void choose_container(struct logs *logs, const char *from)
{
    char *name = xstrndup(from, strcspn(from, ","));
    free(logs->container);
    logs->container = name;
}

static void choose_pod(struct logs *logs, const struct rollout_view *view,
                       const struct view_pod *pod)
{
    xreplace(&logs->pod_uid, pod->object->uid);
    xreplace(&logs->namespace, pod->object->namespace);
    xreplace(&logs->pod, pod->object->name);
    xreplace(&logs->containers, text_or(pod->object->pod->containers, ""));
    choose_container(logs, logs->containers);
    for (size_t i = view->cause_count; i-- > 0;) {
        const struct cause *cause = &view->causes[i];
        if (cause->code == pod->fault && cause->revision == pod->revision && cause->log_container)
            choose_container(logs, cause->log_container);
    }
    logs->previous = false;
    start_afresh(logs);
}

static int rows_of(const char *line, int width)
{
    int rows = 1;
    for (size_t len; (len = canvas_fit(line, width)) && line[len]; line += len)
        rows++;
    return rows;
}

static enum paint paint_of(const char *line)
{
    if (strstr(line, "FATAL") || strstr(line, "ERROR") || strstr(line, "panic:"))
        return PAINT_ERROR;
    return strstr(line, "WARN") ? PAINT_WARNING : PAINT_TEXT;
}

static void draw_lines(struct logs *logs, struct canvas *canvas, struct rect area)
{
    const struct log_buffer *buffer = &logs->buffer;
    struct scroll *scroll = &logs->scroll;
    int last = (int)buffer->count - 1;
    if (scroll->moved)
        logs->following = scroll->cursor >= scroll->count - 1;
    scroll->moved = false;

    /* The cursor cannot rise above the last line of the first page. */
    int highest = 0;
    for (int rows = 0; highest < last; highest++) {
        rows += rows_of(log_buffer_line(buffer, (size_t)highest), area.w);
        if (rows >= area.h)
            break;
    }
    scroll->cursor = logs->following ? last : MAX(scroll->cursor, highest);
    scroll_fit(scroll, last + 1, area, true);
    scroll->top = MAX(scroll->cursor - area.h + 1, 0);

    int first = scroll->cursor + 1;
    int rows = 0;
    while (last >= 0 && first > 0 && rows < area.h)
        rows += rows_of(log_buffer_line(buffer, (size_t)--first), area.w);
    int row = MIN(area.h - rows, 0);
    for (int i = first; i <= scroll->cursor && i <= last; i++) {
        const char *line = log_buffer_line(buffer, (size_t)i);
        enum paint paint = paint_of(line);
        for (int part = rows_of(line, area.w); part > 0; part--, row++) {
            if (row >= 0)
                canvas_put(canvas, area.x, area.y + row, area.w, paint, line);
            line += canvas_fit(line, area.w);
        }
    }
}

static void draw_captions(const struct logs *logs, struct frame *frame, struct pen *border)
{
    if (logs->ended)
        box_caption_right(border, PAINT_MUTED, "■ ended");
    else if (frame->stale)
        box_caption_right(border, PAINT_WARNING, "? stale");
    else if (logs->following)
        box_caption_right(border, PAINT_GOOD, "● following");
    else
        box_caption_right(border, PAINT_PAUSED, "‖ scrolled");
    if (logs->previous)
        box_caption_right(border, PAINT_BADGE, "previous run");
    const char *name = frame_printf(frame, " %s › %s ", logs->pod, logs->container);
    pen_tail(border, PAINT_STRONG, name);
}

static void draw(struct layer *layer, struct frame *frame, struct rect body)
{
    struct logs *logs = (struct logs *)layer;
    const struct object *pod = pod_of(logs);
    /* A container that restarts, or starts at last, has a new log. */
    if (logs->ended && logs->stream && pod && pod->version != logs->pod_version)
        reopen(logs);

    struct pen border = box_single(frame->canvas, body, "Logs");
    draw_captions(logs, frame, &border);
    border = pen_at(frame->canvas, rect_inset(body, 1, 0), body.h - 1);
    box_caption_right(&border, pod ? PAINT_MUTED : PAINT_WARNING,
                      pod ? frame_printf(frame, "%s, %d restart%s", pod->pod->status,
                                         pod->pod->restarts, text_plural(pod->pod->restarts))
                          : "the pod is gone");
    if (strchr(logs->containers, ','))
        box_caption(&border, PAINT_MUTED, frame_printf(frame, "containers: %s", logs->containers));

    struct rect area = box_inside(body);
    struct prose status = prose_new(frame, area.w);
    if (logs->why.code != ERR_NONE) {
        prose_line(&status, PAINT_ERROR, "✗ ");
        prose_add(&status, PAINT_ERROR, logs->why.message);
    } else if (!logs->buffer.count) {
        prose_add(&status, PAINT_MUTED, logs->ended ? "The log is empty." : "No output yet.");
    }
    prose_draw(&status, rect_take_top(&area, status.rows), NULL);
    draw_lines(logs, frame->canvas, area);
    scroll_draw(&logs->scroll, frame->canvas, body);
}

static void release(struct layer *layer)
{
    struct logs *logs = (struct logs *)layer;
    if (logs->stream)
        log_stream_close(logs->stream);
    log_buffer_clear(&logs->buffer);
    free(logs->workload_uid);
    free(logs->pod_uid);
    free(logs->namespace);
    free(logs->pod);
    free(logs->containers);
    free(logs->container);
}

/* The first pod if it is not there. */
static size_t find_pod(const struct rollout_view *view, const char *uid)
{
    for (size_t i = 0; i < view->pod_count; i++)
        if (text_is(view->pods[i].object->uid, uid))
            return i;
    return 0;
}

void logs_open(struct screen *screen, const struct rollout_view *view)
{
    static const struct layer_type type = { SCOPE_LOGS, .draw = draw, .release = release };
    if (!view->pod_count) {
        screen_notify(screen, PAINT_WARNING, "No logs: %s",
                      text_or(view->pods_problem, "there are no pods"));
        return;
    }
    struct logs *logs = screen_push(screen, &type, sizeof *logs);
    logs->layer.scroll = &logs->scroll;
    logs->workload_uid = xstrdup(view->uid);
    choose_pod(logs, view,
               &view->pods[find_pod(view, dashboard_pointed(screen->dashboard, PANE_PODS))]);
}

void logs_container(struct screen *screen, int unused)
{
    (void)unused;
    struct logs *logs = (struct logs *)screen->top;
    const char *list = arena_printf(&screen->arena, ",%s,%s", logs->containers, logs->containers);
    const char *current = arena_printf(&screen->arena, ",%s,", logs->container);
    const char *found = strstr(list, current);
    choose_container(logs, found ? found + strlen(current) : logs->containers);
    start_afresh(logs);
}

void logs_previous(struct screen *screen, int unused)
{
    (void)unused;
    struct logs *logs = (struct logs *)screen->top;
    logs->previous = !logs->previous;
    start_afresh(logs);
}

void logs_next_pod(struct screen *screen, int unused)
{
    (void)unused;
    struct logs *logs = (struct logs *)screen->top;
    const struct rollout_view *view = screen_view(screen, logs->workload_uid, NULL);
    if (!view || !view->pod_count)
        return;
    size_t next = pod_of(logs) ? find_pod(view, logs->pod_uid) + 1 : 0;
    choose_pod(logs, view, &view->pods[next % view->pod_count]);
}
