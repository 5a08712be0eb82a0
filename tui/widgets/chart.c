#include "tui/widgets/chart.h"

#include "core/base/text.h"
#include "tui/widgets/box.h"
#include "tui/widgets/prose.h"

#define NEW_GLYPH "█"
#define OLD_GLYPH "▒"
#define REST_AFTER (2 * MINUTE)

struct plot {
    struct rect area;
    millis start, span;
    millis end;   /* of what is drawn */
    bool resting; /* the right edge stands for the present, however far off that is */
    int top;      /* the count at the top edge */
    int floor;    /* the least that should be available, or 0 */
};

void chart_legend(struct pen *border)
{
    box_caption_right(border, PAINT_OLD, OLD_GLYPH " old");
    box_caption_right(border, PAINT_NEW, NEW_GLYPH " new");
}

/* Rounded, but a single pod never vanishes. */
static int rows_for(const struct plot *plot, int count)
{
    int rows = (int)(((int64_t)count * plot->area.h + plot->top / 2) / plot->top);
    return count > 0 ? clamp(rows, 1, plot->area.h) : 0;
}

static int total_of(const struct sample *sample)
{
    return MAX(sample->new_available, 0) + MAX(sample->old_available, 0);
}

static void draw_column(struct canvas *canvas, const struct plot *plot, int column,
                        const struct sample *sample)
{
    int all = rows_for(plot, total_of(sample));
    int fresh = rows_for(plot, sample->new_available);
    if (sample->old_available > 0 && fresh == all && all > 1)
        fresh--;
    int x = plot->area.x + column;
    int bottom = plot->area.y + plot->area.h;
    canvas_fill(canvas, (struct rect){ x, bottom - fresh, 1, fresh }, PAINT_NEW, NEW_GLYPH);
    canvas_fill(canvas, (struct rect){ x, bottom - all, 1, all - fresh }, PAINT_OLD, OLD_GLYPH);
}

/* The latest sample at which the new pods turned into old ones, because another release began. */
static const struct sample *release_of(const struct timeline *timeline)
{
    const struct sample *sample = timeline->samples + timeline->sample_count - 1;
    while (sample > timeline->samples && !(sample->old_available > sample[-1].old_available &&
                                           sample->new_available < sample[-1].new_available))
        sample--;
    return sample;
}

/* A column shows the worst moment that it covers, so that a short outage is not averaged away. */
static void draw_columns(struct frame *frame, const struct plot *plot,
                         const struct timeline *timeline)
{
    const struct sample *sample = timeline->samples;
    const struct sample *last = sample + timeline->sample_count - 1;
    const struct sample *release = release_of(timeline);
    for (int column = 0; column < plot->area.w; column++) {
        millis from = plot->start + plot->span * column / plot->area.w;
        millis to = plot->start + plot->span * (column + 1) / plot->area.w;
        if (from > plot->end)
            break;
        const struct sample *worst = sample;
        while (sample < last && sample[1].at < to)
            if (total_of(++sample) <= total_of(worst))
                worst = sample;
        struct sample earlier = { .old_available = total_of(worst) };
        draw_column(frame->canvas, plot, column, worst < release ? &earlier : worst);
    }
}

static void draw_scale(struct frame *frame, const struct plot *plot, struct rect labels)
{
    int floor_row = plot->area.h - rows_for(plot, plot->floor);
    struct pen pen = pen_at(frame->canvas, labels, 0);
    pen_right(&pen, PAINT_MUTED, frame_count(frame, plot->top));
    if (plot->floor > 0) {
        canvas_fill(frame->canvas, rect_row(plot->area, floor_row), PAINT_TRACK, "·");
        pen = pen_at(frame->canvas, labels, floor_row);
        if (floor_row > 0)
            pen_right(&pen, PAINT_WARNING, frame_printf(frame, "min %d", plot->floor));
    }
    pen = pen_at(frame->canvas, labels, plot->area.h);
    pen_right(&pen, PAINT_MUTED, "0");
}

static void draw_axis(struct frame *frame, const struct plot *plot)
{
    struct rect axis = { plot->area.x, plot->area.y + plot->area.h, plot->area.w, 1 };
    canvas_fill(frame->canvas, axis, PAINT_BORDER, "─");
    struct pen pen = pen_at(frame->canvas, axis, 0);
    pen_text(&pen, PAINT_MUTED, frame_printf(frame, "%s UTC ", chrono_clock(plot->start).text));
    struct chrono_text end = chrono_clock(plot->start + plot->span);
    box_caption_right(&pen, PAINT_MUTED, plot->resting ? "now" : end.text);
}

/* When nothing moves the chart stands still, so that a quiet screen is not repainted. */
static void choose_span(struct frame *frame, struct plot *plot, const struct rollout_view *view,
                        const struct timeline *timeline)
{
    millis changed = timeline->samples[timeline->sample_count - 1].at;
    bool stale = frame->stale || view->stale;
    plot->resting = !stale && (view->state == STATE_HEALTHY || timeline->sample_count == 1 ||
                               frame->now - changed > REST_AFTER);
    if (plot->resting) {
        plot->span = (changed - plot->start) * 5 / 4 + SECOND;
        plot->end = plot->start + plot->span;
        return;
    }
    plot->end = stale ? changed : frame->now;
    for (plot->span = MINUTE; plot->span <= plot->end - plot->start;)
        plot->span += plot->span < 5 * MINUTE ? MINUTE : plot->span / (2 * MINUTE) * MINUTE;
    millis step = MAX(plot->span / plot->area.w / SECOND, 1) * SECOND;
    if (!stale)
        frame_expire(frame, (frame->now / step + 1) * step);
}

void chart_draw(struct frame *frame, struct rect area, const struct rollout_view *view,
                const struct timeline *timeline)
{
    if (!timeline->sample_count || area.h < 2) {
        prose_say(frame, area, PAINT_MUTED, "Availability has not been seen yet.");
        return;
    }
    struct plot plot = { .start = timeline->samples[0].at, .top = 1 };
    for (size_t i = 0; i < timeline->sample_count; i++)
        plot.top =
            MAX(plot.top, MAX(total_of(&timeline->samples[i]), timeline->samples[i].desired));
    plot.floor = view->budget.applies ? MIN(view->budget.min_available, plot.top) : 0;

    int margin = text_width(frame_printf(frame, "min %d", plot.top));
    plot.area = (struct rect){ area.x + margin + 1, area.y, area.w - margin - 1, area.h - 1 };
    if (plot.area.w < 1)
        return;
    choose_span(frame, &plot, view, timeline);
    draw_scale(frame, &plot, (struct rect){ area.x, area.y, margin, area.h });
    draw_columns(frame, &plot, timeline);
    draw_axis(frame, &plot);
}
