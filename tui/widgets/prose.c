#include "tui/widgets/prose.h"

#include <string.h>

#include "core/base/text.h"

struct prose_span {
    int x, row;
    enum paint paint;
    const char *text;
};

struct prose prose_new(struct frame *frame, int width)
{
    /* The widest character must fit, or wrapping would never end. */
    return (struct prose){ .frame = frame, .width = MAX(width, 4) };
}

static void new_row(struct prose *prose)
{
    prose->rows++;
    prose->x = prose->indent;
}

void prose_line(struct prose *prose, enum paint paint, const char *lead)
{
    prose->indent = 0;
    new_row(prose);
    prose_add(prose, paint, lead);
    prose->indent = MIN(prose->x, prose->width / 2);
}

void prose_gap(struct prose *prose)
{
    if (prose->rows)
        prose_line(prose, PAINT_TEXT, "");
}

void prose_tab(struct prose *prose, int column)
{
    prose->x = MAX(prose->x + 1, column);
    prose->indent = MIN(column, prose->width / 2);
}

/* How many bytes go on this row: whole words, unless one is too long for any row. */
static size_t row_length(const struct prose *prose, const char *text)
{
    size_t fits = canvas_fit(text, prose->width - prose->x);
    size_t len = fits;
    while (len && text[len] && text[len] != ' ')
        len--;
    if (!text[len] || len)
        return len;
    size_t word = strcspn(text + 1, " ") + 1;
    return canvas_fit(text, prose->width - prose->indent) >= word ? 0 : fits;
}

void prose_add(struct prose *prose, enum paint paint, const char *text)
{
    struct arena *arena = prose->frame->arena;
    struct buf clean = { 0 };
    text_clean(&clean, text);
    if (!prose->rows)
        new_row(prose);
    for (const char *rest = buf_text(&clean); *rest;) {
        size_t len = row_length(prose, rest);
        const char *piece = arena_strndup(arena, rest, len);
        *ARENA_PUSH(arena, prose->spans, prose->span_count) =
            (struct prose_span){ prose->x, prose->rows - 1, paint, piece };
        prose->x += text_width(piece);
        rest += len;
        rest += strspn(rest, " ");
        if (*rest)
            new_row(prose);
        else if (rest[-1] == ' ' && !text_ends(piece, " "))
            prose->x = prose->width;
    }
    buf_free(&clean);
}

void prose_printf(struct prose *prose, enum paint paint, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    prose_add(prose, paint, arena_vprintf(prose->frame->arena, format, args));
    va_end(args);
}

void prose_draw(const struct prose *prose, struct rect area, struct scroll *scroll)
{
    if (scroll)
        scroll_fit(scroll, prose->rows, area, false);
    int top = scroll ? scroll->top : 0;
    for (size_t i = 0; i < prose->span_count; i++) {
        const struct prose_span *span = &prose->spans[i];
        if (span->row >= top && span->row < top + area.h) {
            canvas_put(prose->frame->canvas, area.x + span->x, area.y + span->row - top,
                       area.w - span->x, span->paint, span->text);
        }
    }
}

void prose_say(struct frame *frame, struct rect area, enum paint paint, const char *text)
{
    struct prose prose = prose_new(frame, area.w);
    prose_add(&prose, paint, text);
    prose_draw(&prose, area, NULL);
}
