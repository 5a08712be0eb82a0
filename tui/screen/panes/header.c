#include "tui/screen/panes/header.h"

#include <ctype.h>

#include "core/base/text.h"
#include "tui/screen/panes/dashboard.h"
#include "tui/screen/panes/replay_bar.h"
#include "tui/screen/task.h"
#include "tui/widgets/glyphs.h"
#include "tui/widgets/pen.h"

enum { BRAND_FROM = 60, BANNERS_FROM = 12 };

static void draw_link(const struct screen *screen, struct frame *frame, const struct health *health,
                      struct pen *pen)
{
    switch (health->link) {
    case LINK_CONNECTING:
        pen_right(pen, health->problem ? PAINT_ALARM : PAINT_WARNING,
                  health->problem ? " ✗ not connected " : "○ connecting");
        break;
    case LINK_LIVE:
        pen_right(pen, PAINT_GOOD, "● live");
        break;
    case LINK_POLLING:
        pen_right(
            pen, PAINT_PROGRESSING,
            health->poll_interval < SECOND
                ? "◐ polling"
                : frame_printf(frame, "◐ polling %s", chrono_age(health->poll_interval).text));
        break;
    case LINK_STALE:
        pen_right(pen, PAINT_ALARM,
                  frame_printf(frame, " ✗ stale %s ", frame_since(frame, health->stale_since)));
        break;
    case LINK_FILE:
        pen_right(pen, PAINT_WARNING, replay_bar_shown(screen) ? "▶ replay" : "■ file");
        break;
    }
}

static void draw_badges(const struct screen *screen, const struct health *health, struct pen *pen)
{
    if (health->recording) {
        pen->end -= 2;
        pen_right(pen, PAINT_ERROR, "● rec");
    }
    if (session_read_only(screen->session)) {
        pen->end -= 2;
        pen_right(pen, PAINT_BADGE, " read-only ");
    }
}

/* The context matters most of all, so it takes its room before the counts do. */
static void draw_place(const struct screen *screen, struct pen *pen)
{
    const char *namespace = text_or(session_namespace(screen->session), "all namespaces");
    const char *context = session_context(screen->session);
    int room = pen_room(pen);
    int context_width = MIN(text_width(context), MAX(room / 2, room - text_width(namespace) - 5));
    pen_text(pen, PAINT_CONTEXT, " ");
    struct pen name = pen_take(pen, context_width);
    pen_tail(&name, PAINT_CONTEXT, context);
    pen_text(pen, PAINT_CONTEXT, " ");
    pen_skip(pen, 1);
    pen_text(pen, PAINT_STRONG, namespace);
}

/* The first `worded` counts are spelt out, and the rest have only their glyph. */
static int draw_counts(const struct workload_list *workloads, size_t mixed, struct frame *frame,
                       struct pen *pen, int worded)
{
    int width = 0;
    for (int place = 0; place <= STATE_COUNT; place++) {
        /* Such a release may have only healthy members. It counts right after those that fail. */
        bool releases = place == STATE_DEGRADED;
        enum state state = (enum state)(place - (place > STATE_DEGRADED));
        size_t count = releases ? mixed : workload_list_count_in(workloads, state);
        /* Without its word, it would read as a second count of the healthy. */
        if (!count || (!releases && state == STATE_SUCCEEDED && worded <= 0))
            continue;
        struct glyph look =
            releases ? glyphs_of_mixed() : glyphs_of_state(state, frame->stale, false);
        if (releases)
            look.word = count == 1 ? "release half new" : "releases half new";
        const char *text = worded-- > 0
                               ? frame_printf(frame, "  %s %zu %c%s", look.glyph, count,
                                              tolower((unsigned char)look.word[0]), look.word + 1)
                               : frame_printf(frame, "  %s %zu", look.glyph, count);
        width += text_width(text);
        if (pen && text_width(text) <= pen_room(pen))
            pen_text(pen, look.paint, text);
    }
    return width;
}

static void draw_bar(const struct screen *screen, struct frame *frame, const struct health *health,
                     struct rect row)
{
    canvas_clear(frame->canvas, row, PAINT_HEADER);
    struct pen pen = pen_at(frame->canvas, rect_inset(row, 1, 0), 0);
    if (row.w >= BRAND_FROM)
        pen_text(&pen, PAINT_BRAND, "rolltop ");
    draw_link(screen, frame, health, &pen);
    draw_badges(screen, health, &pen);
    pen.end--;
    draw_place(screen, &pen);

    const struct workload_list *workloads = session_workloads(screen->session);
    size_t mixed = dashboard_mixed(screen->dashboard);
    int worded = STATE_COUNT + 1;
    while (worded && draw_counts(workloads, mixed, frame, NULL, worded) > pen_room(&pen))
        worded--;
    draw_counts(workloads, mixed, frame, &pen, worded);
}

static void draw_banner(struct frame *frame, struct rect *area, enum paint paint, const char *lead,
                        const char *text)
{
    if (!text || area->h < BANNERS_FROM)
        return;
    struct pen pen = pen_at(frame->canvas, rect_inset(rect_take_top(area, 1), 1, 0), 0);
    pen_text(&pen, paint, lead);
    pen_text(&pen, paint, text);
}

static void draw_task(const struct task *task, struct frame *frame, struct rect *area)
{
    const char *text =
        task->total ? frame_printf(frame, "%d of %d", task->done, task->total) : "under way";
    enum paint paint = PAINT_PROGRESSING;
    if (task->state == TASK_ASKING) {
        text = "waits for your answer";
        paint = PAINT_WARNING;
    } else if (task->state == TASK_ENDED) {
        text = task->result.message;
        paint = task->result.code == ERR_NONE ? PAINT_GOOD : PAINT_ERROR;
    }
    draw_banner(frame, area, paint, frame_printf(frame, "› %s (o shows it): ", task->title), text);
}

void header_draw(const struct screen *screen, struct frame *frame, const struct health *health,
                 struct rect *area)
{
    draw_bar(screen, frame, health, rect_take_top(area, 1));
    if (health->link != LINK_CONNECTING)
        draw_banner(frame, area, PAINT_ERROR, "✗ Out of date: ", health->problem);
    draw_banner(frame, area, PAINT_WARNING, "! Cannot read ", health->unreadable);
    draw_banner(frame, area, PAINT_WARNING, "! ", health->notice);
    for (const struct task *task = screen->tasks; task; task = task->next)
        if (!task->dialog)
            draw_task(task, frame, area);
}
