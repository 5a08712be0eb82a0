#include "tui/widgets/scroll.h"

void scroll_fit(struct scroll *scroll, int count, struct rect area, bool has_cursor)
{
    scroll->count = count;
    scroll->area = area;
    scroll->has_cursor = has_cursor;
    scroll->cursor = clamp(scroll->cursor, 0, count - 1);
    if (has_cursor && area.h > 0)
        scroll->top = clamp(scroll->top, scroll->cursor - area.h + 1, scroll->cursor);
    scroll->top = clamp(scroll->top, 0, count - area.h);
}

int scroll_end(const struct scroll *scroll)
{
    return MIN(scroll->top + scroll->area.h, scroll->count);
}

void scroll_move(struct scroll *scroll, enum move move)
{
    int page = MAX(scroll->area.h - 1, 1);
    const int steps[] = {
        [MOVE_UP] = -1,
        [MOVE_DOWN] = 1,
        [MOVE_PAGE_UP] = -page,
        [MOVE_PAGE_DOWN] = page,
        [MOVE_FIRST] = -scroll->count,
        [MOVE_LAST] = scroll->count,
    };
    if (scroll->has_cursor)
        scroll->cursor += steps[move];
    else
        scroll->top += steps[move];
    scroll->moved = true;
    scroll_fit(scroll, scroll->count, scroll->area, scroll->has_cursor);
}

bool scroll_click(struct scroll *scroll, int x, int y)
{
    int row = scroll->top + y - scroll->area.y;
    if (!rect_contains(scroll->area, x, y) || row >= scroll->count)
        return false;
    scroll->cursor = row;
    scroll->moved = true;
    return true;
}

void scroll_draw(const struct scroll *scroll, struct canvas *canvas, struct rect box)
{
    int height = scroll->area.h;
    if (scroll->count <= height || height < 1)
        return;
    int length = MAX(height * height / scroll->count, 1);
    int start = (int)((int64_t)scroll->top * (height - length) / (scroll->count - height));
    for (int i = 0; i < length; i++)
        canvas_put(canvas, box.x + box.w - 1, scroll->area.y + start + i, 1, PAINT_MUTED, "┃");
}
