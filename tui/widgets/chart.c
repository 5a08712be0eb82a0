#include "tui/widgets/chart.h"

#include "core/base/text.h"
#include "tui/widgets/box.h"
#include "tui/widgets/glyphs.h"
#include "tui/widgets/prose.h"

#define REST_AFTER (2 * MINUTE)
#define EPISODE_GAP (10 * MINUTE)

enum { REST_COLUMNS = 6 };

struct plot {
    struct rect area;
    const struct sample *first, *last;
    millis start, end; /* of the part that is to scale */
    int columns;       /* of that part. Any others stand for the calm from then until now */
    int top;           /* the count in the top row. The bottom row is 0 */
    int floor;         /* the least that should be available, or 0 */
};

struct stroke {
    const char *level, *upright, *leaves_down, *leaves_up, *arrives_down, *arrives_up;
};

static const struct stroke light = { "─", "│", "╮", "╯", "╰", "╭" };
static const struct stroke heavy = { "━", "┃", "┓", "┛", "┗", "┏" };

void chart_legend(struct frame *frame, struct pen *border, const struct rollout_view *view)
{
    const char *number = glyphs_number(frame, view->revision);
    if (!view->revision ||
        !box_caption_right(border, PAINT_NEW, frame_printf(frame, "━ revision %s", number)))
        box_caption_right(border, PAINT_NEW, "━ new");
    box_caption_right(border, PAINT_OLD, "─ all");
}

/* Rounded, but only no pod at all lies on the bottom row. */
static int row_of(const struct plot *plot, int count)
{
    int steps = plot->area.h - 1;
    int height = (int)(((int64_t)count * steps + plot->top / 2) / plot->top);
    return plot->area.y + steps - (count > 0 ? clamp(height, 1, steps) : 0);
}

static int total_of(const struct sample *sample)
{
    return sample->new_available + sample->old_available;
}

static void draw_step(struct canvas *canvas, const struct stroke *stroke, enum paint paint, int x,
                      int from, int to)
{
    canvas_fill(canvas, (struct rect){ x, MIN(from, to), 1, MAX(from - to, to - from) }, paint,
                stroke->upright);
    canvas_put(canvas, x, from, 1, paint, to > from ? stroke->leaves_down : stroke->leaves_up);
    canvas_put(canvas, x, to, 1, paint,
               to == from  ? stroke->level
               : to > from ? stroke->arrives_down
                           : stroke->arrives_up);
}

/* A column shows the worst moment that it covers, so that a short outage is not averaged away. */
static void draw_lines(struct canvas *canvas, const struct plot *plot)
{
    const struct sample *sample = plot->first, *before = sample;
    for (int column = 0; column < plot->area.w; column++) {
        millis to = plot->start + (plot->end - plot->start) * (column + 1) / plot->columns;
        const struct sample *shown = sample;
        while (sample < plot->last && sample[1].at <= to)
            if (total_of(++sample) <= total_of(shown) || shown == before)
                shown = sample;
        shown = column == plot->area.w - 1 && total_of(shown) >= plot->floor ? plot->last : shown;
        int x = plot->area.x + column, total = total_of(shown);
        int current = sample_available_of(shown, plot->last);
        int earlier = sample_available_of(before, plot->last);
        bool short_of_pods = total < plot->floor || (!total && shown->desired > 0);
        draw_step(canvas, &light, short_of_pods ? PAINT_ERROR : PAINT_OLD, x,
                  row_of(plot, total_of(before)), row_of(plot, total));
        if (current || earlier || shown->new_template == plot->last->new_template)
            draw_step(canvas, &heavy, short_of_pods && current == total ? PAINT_ERROR : PAINT_NEW,
                      x, row_of(plot, earlier), row_of(plot, current));
        before = shown;
    }
}

static void draw_scale(struct frame *frame, const struct plot *plot, struct rect labels)
{
    int floor_row = row_of(plot, plot->floor) - plot->area.y;
    struct pen pen = pen_at(frame->canvas, labels, 0);
    pen_right(&pen, PAINT_MUTED, frame_count(frame, plot->top));
    pen = pen_at(frame->canvas, labels, plot->area.h - 1);
    pen_right(&pen, PAINT_MUTED, "0");
    if (!plot->floor || (!floor_row && plot->floor < plot->top))
        return;
    canvas_fill(frame->canvas, rect_row(plot->area, floor_row), PAINT_TRACK, "·");
    pen = pen_at(frame->canvas, labels, floor_row);
    pen_right(&pen, PAINT_WARNING, frame_printf(frame, "min %d", plot->floor));
}

static void draw_axis(struct frame *frame, const struct plot *plot, bool stale)
{
    struct rect axis = { plot->area.x, plot->area.y + plot->area.h, plot->area.w, 1 };
    struct pen pen = pen_at(frame->canvas, axis, 0);
    bool rests = plot->columns < plot->area.w;
    struct chrono_text start = chrono_clock(plot->start), end = chrono_clock(plot->end);
    pen_right(&pen, PAINT_MUTED,
              stale                               ? end.text
              : rests && plot->first < plot->last ? frame_printf(frame, "%s … now", end.text)
                                                  : "now");
    if (pen_room(&pen) > text_width(start.text) + 4)
        pen_text(&pen, PAINT_MUTED, frame_printf(frame, "%s UTC", start.text));
}

/* It begins shortly before the latest burst of changes, and never runs past the present. */
static void choose_span(struct frame *frame, struct plot *plot, const struct rollout_view *view,
                        const struct timeline *timeline, bool stale)
{
    const struct sample *first = plot->last = timeline->samples + timeline->sample_count - 1;
    while (first > timeline->samples + 1 && first->at - first[-1].at < EPISODE_GAP)
        first--;
    plot->first = first - (first > timeline->samples);
    /* When nothing moves the chart stands still, so that a quiet screen is not repainted. */
    bool rests = stale || view->state >= STATE_HEALTHY || plot->first == plot->last ||
                 frame->now - plot->last->at > REST_AFTER;
    plot->end = rests ? plot->last->at : frame->now;
    plot->start = MAX(plot->first->at, first->at - MAX((plot->end - first->at) / 8, 2 * SECOND));
    plot->columns = MAX(plot->area.w - (rests && !stale ? REST_COLUMNS : 0), 1);
    millis step = MAX((plot->end - plot->start) / plot->columns / SECOND, 1) * SECOND;
    if (!rests)
        frame_expire(frame, (frame->now / step + 1) * step);
}

void chart_draw(struct frame *frame, struct rect area, const struct rollout_view *view,
                const struct timeline *timeline)
{
    if (!timeline->sample_count || area.h < 3) {
        prose_say(frame, area, PAINT_MUTED, "Availability has not been seen yet.");
        return;
    }
    bool stale = frame->stale || view->stale;
    int margin = text_width(frame_printf(frame, "min %d", 2 * MAX(view->replicas.desired, 0)));
    struct plot plot = { { area.x + margin + 1, area.y, area.w - margin - 1, area.h - 1 },
                         .top = 1 };
    if (plot.area.w < 1)
        return;
    choose_span(frame, &plot, view, timeline, stale);
    for (const struct sample *sample = plot.first; sample <= plot.last; sample++)
        plot.top = MAX(plot.top, MAX(total_of(sample), sample->desired));
    plot.floor = view->budget.applies ? MIN(view->budget.min_available, plot.top) : 0;
    draw_scale(frame, &plot, (struct rect){ area.x, area.y, margin, area.h });
    draw_lines(frame->canvas, &plot);
    draw_axis(frame, &plot, stale);
}
