#include "tui/widgets/editor.h"

#include <stdio.h>
#include <string.h>

#include "core/base/text.h"
#include "tui/term/input.h"

void editor_set(struct editor *editor, const char *text)
{
    snprintf(editor->text, sizeof editor->text, "%s", text);
    editor->cursor = strlen(editor->text);
}

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static size_t before(const struct editor *editor, size_t at)
{
    while (at && is_continuation(editor->text[--at]))
        ;
    return at;
}

static size_t after(const struct editor *editor, size_t at)
{
    while (editor->text[at] && is_continuation(editor->text[++at]))
        ;
    return at;
}

/* An image's tag counts as a word. */
static size_t word_start(const struct editor *editor)
{
    size_t at = before(editor, editor->cursor);
    while (at && !strchr(" :/@=", editor->text[at - 1]))
        at--;
    return at;
}

static void erase(struct editor *editor, size_t from, size_t to)
{
    memmove(editor->text + from, editor->text + to, strlen(editor->text + to) + 1);
    editor->cursor = from;
}

static void insert(struct editor *editor, int character)
{
    struct buf bytes = { 0 };
    text_put_utf8(&bytes, (uint32_t)character);
    if (strlen(editor->text) + bytes.len < sizeof editor->text) {
        char *at = editor->text + editor->cursor;
        memmove(at + bytes.len, at, strlen(at) + 1);
        memcpy(at, bytes.data, bytes.len);
        editor->cursor += bytes.len;
    }
    buf_free(&bytes);
}

bool editor_key(struct editor *editor, int key)
{
    size_t cursor = editor->cursor;
    if (input_is_text(key))
        insert(editor, key);
    else if (key == INPUT_BACKSPACE)
        erase(editor, before(editor, cursor), cursor);
    else if (key == INPUT_DELETE)
        erase(editor, cursor, after(editor, cursor));
    else if (key == INPUT_CTRL_U)
        erase(editor, 0, cursor);
    else if (key == INPUT_CTRL_W)
        erase(editor, word_start(editor), cursor);
    else if (key == INPUT_LEFT || key == INPUT_RIGHT)
        editor->cursor = key == INPUT_LEFT ? before(editor, cursor) : after(editor, cursor);
    else if (key == INPUT_HOME || key == INPUT_END)
        editor->cursor = key == INPUT_HOME ? 0 : strlen(editor->text);
    else
        return false;
    return true;
}

void editor_draw(const struct editor *editor, struct frame *frame, struct pen pen,
                 const char *placeholder)
{
    canvas_clear(pen.canvas, (struct rect){ pen.x, pen.y, pen_room(&pen), 1 }, PAINT_INPUT);
    pen_skip(&pen, 1);
    pen.end -= 2;
    pen_tail(&pen, PAINT_STRONG, arena_strndup(frame->arena, editor->text, editor->cursor));
    pen.end += 2;
    pen_text(&pen, PAINT_KEY, "▏");
    if (*editor->text)
        pen_text(&pen, PAINT_STRONG, editor->text + editor->cursor);
    else
        pen_text(&pen, PAINT_MUTED, placeholder);
}
