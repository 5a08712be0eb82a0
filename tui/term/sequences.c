#include "tui/term/sequences.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/encoding.h"
#include "core/base/text.h"

enum { LONGEST_TEXT = 200 };

/* A semicolon would begin another field. */
static void put_text(struct buf *out, const char *text)
{
    uint32_t character;
    for (int count = 0; count < LONGEST_TEXT && (character = text_next(&text)); count++)
        text_put_utf8(out, character == ';' ? ',' : character);
}

void sequence_title(struct buf *out, const char *text)
{
    buf_puts(out, "\033]2;");
    put_text(out, text);
    buf_puts(out, "\033\\");
}

/* One form only, since some terminals would show two. OSC 9 must not begin with a digit. */
void sequence_alert(struct buf *out, const char *text)
{
    bool tmux = getenv("TMUX");
    buf_puts(out, tmux ? "\a\033Ptmux;\033" : "\a");
    buf_puts(out, getenv("WT_SESSION") ? "\033]777;notify;rolltop;" : "\033]9;rolltop: ");
    put_text(out, text);
    buf_puts(out, tmux ? "\033\033\\\033\\" : "\033\\");
}

void sequence_copy(struct buf *out, const char *text)
{
    buf_puts(out, "\033]52;c;");
    encoding_put_base64(out, text, strlen(text));
    buf_puts(out, "\033\\");
}
