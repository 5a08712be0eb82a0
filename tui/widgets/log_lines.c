#include "tui/widgets/log_lines.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/base/text.h"

enum { TIME_WIDTH = sizeof "15:04:05.000", LEAST_TEXT_WIDTH = 10 };

/* As text_contains, but quick enough for megabytes in each frame, and it says where. */
static const char *find(const char *text, const char *part)
{
    const char first[] = { (char)tolower((unsigned char)*part), (char)toupper((unsigned char)*part),
                           0 };
    size_t len = strlen(part);
    while ((text = strpbrk(text, first)) && strncasecmp(text, part, len) != 0)
        text++;
    return text;
}

struct log_selection log_lines_select(struct frame *frame, const struct log_merge *merge,
                                      const char *search)
{
    struct log_selection out = { .search = search };
    out.entries = (const struct log_entry **)arena_take(frame->arena,
                                                        merge->count * sizeof(struct log_entry *));
    for (size_t i = 0; i < merge->count; i++)
        if (!*search || find(log_entry_text(merge->entries[i]), search))
            out.entries[out.count++] = merge->entries[i];
    return out;
}

enum paint log_lines_paint(enum log_level level)
{
    return level >= LOG_ERROR ? PAINT_ERROR : level == LOG_WARNING ? PAINT_WARNING : PAINT_TEXT;
}

static enum paint paint_of(const struct log_entry *entry)
{
    const char *line = entry->whole;
    enum log_level level = log_level_of(line);
    if (!level && (strstr(line, "FATAL") || strstr(line, "ERROR") || strstr(line, "panic:")))
        level = LOG_ERROR;
    else if (!level && strstr(line, "WARN"))
        level = LOG_WARNING;
    return entry->remark ? PAINT_PAUSED : log_lines_paint(level);
}

static int rows_of(const struct log_entry *entry, int width)
{
    const char *line = log_entry_text(entry);
    int rows = 1;
    for (size_t len; (len = canvas_fit(line, width)) && line[len]; line += len)
        rows++;
    return rows;
}

static void place_cursor(struct log_lines_view *view, const struct log_selection *selection,
                         struct rect area)
{
    struct scroll *scroll = &view->scroll;
    int last = selection->count - 1, anchored = last;
    if (scroll->moved)
        view->scrolled = scroll->cursor < scroll->count - 1;
    while (anchored > 0 && log_place_compare(selection->entries[anchored]->place, view->anchor) > 0)
        anchored--;
    int wanted =
        scroll->moved && !scroll->cursor ? 0 : anchored + scroll->cursor - view->drawn_cursor;
    scroll->moved = false;

    /* The cursor cannot rise above the last line of the first page. */
    int highest = 0;
    for (int rows = 0; highest < last; highest++) {
        rows += rows_of(selection->entries[highest], area.w);
        if (rows >= area.h)
            break;
    }
    scroll->cursor = view->scrolled ? MAX(wanted, highest) : last;
    scroll_fit(scroll, last + 1, area, true);
    scroll->top = MAX(scroll->cursor - area.h + 1, 0);
    view->drawn_cursor = scroll->cursor;
    if (last >= 0)
        view->anchor = selection->entries[scroll->cursor]->place;
}

/* The part of `line` from `part` to `end` is in that row already. */
static void light_matches(struct frame *frame, struct rect row, const char *line, const char *part,
                          const char *end, const char *search)
{
    size_t len = strlen(search);
    const char *from = part - MIN((size_t)(part - line), len);
    for (const char *at = from; len && (at = find(at, search)) && at < end; at += len) {
        const char *start = MAX(at, part), *stop = MIN(at + len, end);
        if (start >= stop)
            continue;
        int x = text_width(arena_strndup(frame->arena, part, (size_t)(start - part)));
        canvas_put(frame->canvas, row.x + x, row.y, row.w - x, PAINT_BADGE,
                   arena_strndup(frame->arena, start, (size_t)(stop - start)));
    }
}

static void draw_gutter(const struct log_lines_view *view, struct frame *frame, struct rect row,
                        const struct log_entry *entry)
{
    millis at = entry->place.at / NANOS_PER_MILLI;
    int x = view->times ? TIME_WIDTH : 0;
    if (view->times && at)
        canvas_put(frame->canvas, row.x, row.y, row.w, PAINT_MUTED,
                   frame_printf(frame, "%s.%03d", chrono_clock(at).text, (int)(at % SECOND)));
    if (view->marks)
        canvas_put(frame->canvas, row.x + x, row.y, row.w - x, PAINT_KEY, entry->mark);
}

static int gutter_width(const struct log_lines_view *view, const struct log_selection *selection)
{
    size_t mark = 0;
    for (int i = 0; view->marks && i < selection->count && mark < LOG_MARK_BYTES; i++)
        mark = MAX(mark, strlen(selection->entries[i]->mark));
    return (view->times ? TIME_WIDTH : 0) + (view->marks ? (int)mark + 1 : 0);
}

void log_lines_draw(struct log_lines_view *view, struct frame *frame, struct rect area,
                    const struct log_selection *selection)
{
    int gutter = clamp(gutter_width(view, selection), 0, area.w - LEAST_TEXT_WIDTH);
    struct rect text = { area.x + gutter, area.y, area.w - gutter, area.h };
    place_cursor(view, selection, text);
    int end = MIN(view->scroll.cursor + 1, selection->count), first = end, rows = 0;
    while (first > 0 && rows < area.h)
        rows += rows_of(selection->entries[--first], text.w);
    int row = MIN(area.h - rows, 0);
    for (int i = first; i < end; i++) {
        const struct log_entry *entry = selection->entries[i];
        const char *line = log_entry_text(entry), *part = line;
        enum paint paint = paint_of(entry);
        draw_gutter(view, frame, (struct rect){ area.x, area.y + MAX(row, 0), gutter - 1, 1 },
                    entry);
        for (int left = rows_of(entry, text.w); left > 0; left--, row++) {
            const char *next = part + canvas_fit(part, text.w);
            if (row >= 0) {
                canvas_put(frame->canvas, text.x, text.y + row, text.w, paint, part);
                light_matches(frame, rect_row(text, row), line, part, next, selection->search);
            }
            part = next;
        }
    }
}
