#include "tui/term/input.h"

#include <string.h>

#define ESCAPE_SECONDS 0.025
#define SEQUENCE_SECONDS 1.0
/* The tail of an unmarked paste can come in a read of its own, but sooner than a finger could. */
#define BURST_TAIL_SECONDS 0.008
/* A paste whose end mark was lost must not leave the keyboard dead. */
#define PASTE_SILENCE_SECONDS 2.0

enum { NO_KEY = -1, PASTE_BEGIN = -2, PASTE_END = -3 };

bool input_is_text(int key)
{
    return key >= ' ' && key < INPUT_UP && (key < INPUT_BACKSPACE || key >= 0xa0);
}

static int letter_key(unsigned char final)
{
    static const char letters[] = "ABCDHFZ";
    static const int keys[] = { INPUT_UP,   INPUT_DOWN, INPUT_RIGHT,   INPUT_LEFT,
                                INPUT_HOME, INPUT_END,  INPUT_BACK_TAB };
    const char *found = final ? strchr(letters, final) : NULL;
    return found ? keys[found - letters] : NO_KEY;
}

static int tilde_key(int number)
{
    switch (number) {
    case 1:
    case 7:
        return INPUT_HOME;
    case 3:
        return INPUT_DELETE;
    case 4:
    case 8:
        return INPUT_END;
    case 5:
        return INPUT_PAGE_UP;
    case 6:
        return INPUT_PAGE_DOWN;
    case 200:
        return PASTE_BEGIN;
    case 201:
        return PASTE_END;
    default:
        return NO_KEY;
    }
}

static struct input mouse_event(int button, int column, int row)
{
    enum { MODIFIERS = 4 | 8 | 16, LEFT = 0, WHEEL_UP = 64, WHEEL_DOWN = 65 };
    struct input input = { .key = NO_KEY, .x = column - 1, .y = row - 1 };
    button &= ~MODIFIERS;
    if (button == LEFT)
        input.key = INPUT_CLICK;
    else if (button == WHEEL_UP)
        input.key = INPUT_WHEEL_UP;
    else if (button == WHEEL_DOWN)
        input.key = INPUT_WHEEL_DOWN;
    return input;
}

/* Each decode_ function returns the bytes that it used, or 0 when it needs more. */

static size_t decode_csi(const unsigned char *bytes, size_t len, struct input *out)
{
    /* Two forms run past their final byte, and what follows must not be taken for letters: the
     * mouse report of terminals without SGR mode, and the Linux console's function keys. */
    if (len > 2 && bytes[2] == 'M') {
        if (len < 6)
            return 0;
        *out = mouse_event(bytes[3] - ' ', bytes[4] - ' ', bytes[5] - ' ');
        return 6;
    }
    if (len > 2 && bytes[2] == '[')
        return len < 4 ? 0 : 4;

    int numbers[3] = { 0 };
    size_t field = 0;
    size_t end = 2;
    for (; end < len && bytes[end] >= ' ' && bytes[end] < '@'; end++) {
        if (end + 1 == INPUT_SEQUENCE_MAX)
            return end + 1;
        if (bytes[end] == ';')
            field++;
        else if (bytes[end] >= '0' && bytes[end] <= '9' && field < 3 && numbers[field] < 100000)
            numbers[field] = numbers[field] * 10 + (bytes[end] - '0');
    }
    if (end == len)
        return 0;
    if (bytes[end] < ' ')
        return end;
    if (bytes[2] != '<')
        out->key = bytes[end] == '~' ? tilde_key(numbers[0]) : letter_key(bytes[end]);
    else if (bytes[end] == 'M')
        *out = mouse_event(numbers[0], numbers[1], numbers[2]);
    return end + 1;
}

static size_t decode_escape(const unsigned char *bytes, size_t len, struct input *out)
{
    if (len < 2)
        return 0;
    if (bytes[1] == '[')
        return decode_csi(bytes, len, out);
    if (bytes[1] != 'O') {
        out->key = INPUT_ESCAPE;
        return 1;
    }
    if (len < 3)
        return 0;
    out->key = bytes[2] == 'M' ? INPUT_ENTER : letter_key(bytes[2]);
    return 3;
}

static size_t decode_utf8(const unsigned char *bytes, size_t len, struct input *out)
{
    static const int least[] = { 0, 0, 0x80, 0x800, 0x10000 };
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 1;
    size_t need = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    int code = bytes[0] & (0x7f >> need);
    for (size_t i = 1; i < need; i++) {
        if (i == len)
            return 0;
        if ((bytes[i] & 0xc0) != 0x80)
            return i;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code >= least[need] && code < INPUT_UP && (code < 0xd800 || code > 0xdfff))
        out->key = code;
    return need;
}

static size_t decode(const unsigned char *bytes, size_t len, struct input *out)
{
    *out = (struct input){ .key = NO_KEY };
    if (bytes[0] == INPUT_ESCAPE)
        return decode_escape(bytes, len, out);
    if (bytes[0] >= 0x80)
        return decode_utf8(bytes, len, out);
    if (bytes[0] == '\n')
        out->key = INPUT_ENTER;
    else
        out->key = bytes[0] == '\b' ? INPUT_BACKSPACE : bytes[0];
    return 1;
}

/* Arrows, Esc and the mouse do not count: they bunch up in ordinary use, and no text holds them. */
static bool is_burst(const unsigned char *bytes, size_t len)
{
    int characters = 0;
    struct input input;
    for (size_t at = 0, used; at < len && (used = decode(bytes + at, len - at, &input)); at += used)
        if (bytes[at] != INPUT_ESCAPE && ++characters > 1)
            return true;
    return false;
}

void input_feed(struct input_decoder *decoder, const char *bytes, size_t len, double now,
                input_sink *sink, void *context)
{
    unsigned char all[INPUT_SEQUENCE_MAX + INPUT_CHUNK];
    memcpy(all, decoder->pending, decoder->pending_len);
    memcpy(all + decoder->pending_len, bytes, len);
    len += decoder->pending_len;

    if (now - decoder->last_fed > PASTE_SILENCE_SECONDS)
        decoder->pasting = false;
    decoder->last_fed = now;
    if (is_burst(all, len))
        decoder->burst_until = now + BURST_TAIL_SECONDS;
    enum input_origin unmarked = now < decoder->burst_until ? INPUT_BURST : INPUT_TYPED;

    size_t at = 0;
    struct input input;
    for (size_t used; at < len && (used = decode(all + at, len - at, &input)); at += used) {
        if (input.key == PASTE_BEGIN || input.key == PASTE_END) {
            decoder->pasting = input.key == PASTE_BEGIN;
        } else if (input.key != NO_KEY) {
            input.origin = decoder->pasting ? INPUT_PASTED : unmarked;
            sink(context, &input);
        }
    }
    decoder->pending_len = len - at;
    memcpy(decoder->pending, all + at, decoder->pending_len);
}

static bool holds_lone_escape(const struct input_decoder *decoder)
{
    return decoder->pending_len == 1 && decoder->pending[0] == INPUT_ESCAPE && !decoder->pasting;
}

double input_patience(const struct input_decoder *decoder)
{
    if (!decoder->pending_len)
        return 0;
    return holds_lone_escape(decoder) ? ESCAPE_SECONDS : SEQUENCE_SECONDS;
}

void input_flush(struct input_decoder *decoder, input_sink *sink, void *context)
{
    bool escape = holds_lone_escape(decoder);
    decoder->pending_len = 0;
    if (escape)
        sink(context, &(struct input){ .key = INPUT_ESCAPE });
}
