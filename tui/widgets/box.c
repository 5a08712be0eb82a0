#include "tui/widgets/box.h"

#include "core/base/text.h"

enum { LEFT = 1, RIGHT = 2, UP = 4, DOWN = 8 };

static bool is_empty(struct rect box)
{
    return box.w < 2 || box.h < 2;
}

/* The directions in which the box's border leaves a point. */
static unsigned arms_at(struct rect box, int x, int y)
{
    if (is_empty(box) || !rect_contains(box, x, y))
        return 0;
    int right = box.x + box.w - 1;
    int bottom = box.y + box.h - 1;
    unsigned arms = 0;
    if (y == box.y || y == bottom)
        arms |= (x > box.x ? LEFT : 0) | (x < right ? RIGHT : 0);
    if (x == box.x || x == right)
        arms |= (y > box.y ? UP : 0) | (y < bottom ? DOWN : 0);
    return arms;
}

static void draw_corner(struct canvas *canvas, const struct rect *boxes, size_t count, int x, int y)
{
    static const char *const glyphs[] = { " ", "─", "─", "─", "│", "╯", "╰", "┴",
                                          "│", "╮", "╭", "┬", "│", "┤", "├", "┼" };
    unsigned arms = 0;
    for (size_t i = 0; i < count; i++)
        arms |= arms_at(boxes[i], x, y);
    canvas_put(canvas, x, y, 1, PAINT_BORDER, glyphs[arms]);
}

static void draw_edges(struct canvas *canvas, struct rect box)
{
    canvas_fill(canvas, rect_row(box, 0), PAINT_BORDER, "─");
    canvas_fill(canvas, rect_row(box, box.h - 1), PAINT_BORDER, "─");
    canvas_fill(canvas, (struct rect){ box.x, box.y, 1, box.h }, PAINT_BORDER, "│");
    canvas_fill(canvas, (struct rect){ box.x + box.w - 1, box.y, 1, box.h }, PAINT_BORDER, "│");
}

void box_draw(struct canvas *canvas, const struct rect *boxes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!is_empty(boxes[i]))
            draw_edges(canvas, boxes[i]);
    for (size_t i = 0; i < count; i++) {
        struct rect box = boxes[i];
        for (int corner = 0; corner < 4 && !is_empty(box); corner++) {
            draw_corner(canvas, boxes, count, box.x + corner % 2 * (box.w - 1),
                        box.y + corner / 2 * (box.h - 1));
        }
    }
}

void box_focus(struct canvas *canvas, struct rect box)
{
    canvas_tint(canvas, rect_row(box, 0), PAINT_FOCUS);
    canvas_tint(canvas, rect_row(box, box.h - 1), PAINT_FOCUS);
    canvas_tint(canvas, (struct rect){ box.x, box.y, 1, box.h }, PAINT_FOCUS);
    canvas_tint(canvas, (struct rect){ box.x + box.w - 1, box.y, 1, box.h }, PAINT_FOCUS);
}

struct pen box_title(struct canvas *canvas, struct rect box, const char *title, bool focused)
{
    struct pen pen = pen_at(canvas, rect_inset(box, 1, 0), 0);
    pen.end--;
    pen_text(&pen, PAINT_TEXT, " ");
    pen_text(&pen, focused ? PAINT_FOCUS : PAINT_STRONG, title);
    pen.end++;
    pen_text(&pen, PAINT_TEXT, " ");
    return pen;
}

bool box_caption(struct pen *pen, enum paint paint, const char *text)
{
    if (!*text || text_width(text) + 2 > pen_room(pen))
        return false;
    pen_text(pen, paint, " ");
    pen_text(pen, paint, text);
    pen_text(pen, paint, " ");
    return true;
}

bool box_caption_right(struct pen *pen, enum paint paint, const char *text)
{
    struct pen part = *pen;
    part.x = MAX(pen->x, pen->end - text_width(text) - 2);
    int start = part.x;
    if (!box_caption(&part, paint, text))
        return false;
    pen->end = start;
    return true;
}

struct pen box_single(struct canvas *canvas, struct rect box, const char *title)
{
    box_draw(canvas, &box, 1);
    box_focus(canvas, box);
    return box_title(canvas, box, title, true);
}

struct rect box_inside(struct rect box)
{
    return rect_inset(box, 2, 1);
}

struct rect box_take_top(struct rect *box, int rows)
{
    struct rect top = rect_take_top(box, clamp(rows, 0, box->h - 2) + 1);
    top.h++;
    return top;
}
