#include "tui/widgets/pen.h"

#include "core/base/text.h"

struct pen pen_at(struct canvas *canvas, struct rect area, int row)
{
    struct rect line = rect_row(area, row);
    return (struct pen){ canvas, line.x, line.y, line.x + line.w };
}

int pen_room(const struct pen *pen)
{
    return MAX(pen->end - pen->x, 0);
}

void pen_skip(struct pen *pen, int columns)
{
    pen->x += clamp(columns, 0, pen_room(pen));
}

struct pen pen_take(struct pen *pen, int columns)
{
    struct pen part = *pen;
    pen_skip(pen, columns);
    part.end = pen->x;
    return part;
}

static void put(struct pen *pen, int room, enum paint paint, const char *text)
{
    pen->x += canvas_put(pen->canvas, pen->x, pen->y, room, paint, text);
}

void pen_text(struct pen *pen, enum paint paint, const char *text)
{
    int room = pen_room(pen);
    bool cut = text[canvas_fit(text, room)] != '\0';
    put(pen, room - cut, paint, text);
    if (cut) {
        put(pen, pen_room(pen), paint, "…");
        pen->x = MAX(pen->x, pen->end);
    }
}

void pen_tail(struct pen *pen, enum paint paint, const char *text)
{
    int width = text_width(text);
    if (width > pen_room(pen)) {
        put(pen, pen_room(pen), paint, "…");
        while (width > pen_room(pen))
            width -= text_cells(text_next(&text));
    }
    put(pen, pen_room(pen), paint, text);
}

void pen_right(struct pen *pen, enum paint paint, const char *text)
{
    struct pen part = *pen;
    pen->end -= MIN(text_width(text), pen_room(pen));
    part.x = pen->end;
    pen_text(&part, paint, text);
}

void pen_repeat(struct pen *pen, enum paint paint, const char *glyph, int count)
{
    for (count = MIN(count, pen_room(pen)); count > 0; count--)
        put(pen, pen_room(pen), paint, glyph);
}
