/*
 * Turns the bytes that a terminal sends into keys, clicks and pasted text. No I/O.
 *
 * ncurses' get_wch is not used, because it hands on as letters any sequence that terminfo lacks or
 * that a slow link splits. Here a letter starts an action or confirms one, so those must be
 * dropped.
 */
#ifndef TUI_TERM_INPUT_H
#define TUI_TERM_INPUT_H

#include <stdbool.h>
#include <stddef.h>

/* A key is its Unicode code point, or one of these. */
enum {
    INPUT_CTRL_C = 3,
    INPUT_TAB = '\t',
    INPUT_CTRL_L = 12,
    INPUT_ENTER = '\r',
    INPUT_CTRL_U = 21,
    INPUT_CTRL_W = 23,
    INPUT_CTRL_Z = 26,
    INPUT_ESCAPE = 27,
    INPUT_BACKSPACE = 127,
    INPUT_UP = 0x110000,
    INPUT_DOWN,
    INPUT_LEFT,
    INPUT_RIGHT,
    INPUT_HOME,
    INPUT_END,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_DELETE,
    INPUT_BACK_TAB,
    INPUT_CLICK,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
};

enum input_origin {
    INPUT_TYPED,
    INPUT_BURST,  /* arrived with other text: an unmarked paste, or typing over a stalled link */
    INPUT_PASTED, /* marked as a paste by the terminal */
};

struct input {
    int key;
    enum input_origin origin;
    int x, y; /* the cell under the mouse, from 0 */
};

#define INPUT_CHUNK 4096 /* the most bytes that one input_feed takes */
#define INPUT_SEQUENCE_MAX 32

/* Starts zeroed. */
struct input_decoder {
    unsigned char pending[INPUT_SEQUENCE_MAX]; /* a sequence that is not whole yet */
    size_t pending_len;
    bool pasting;
    double burst_until;
    double last_fed;
};

typedef void input_sink(void *context, const struct input *input);

/* Decodes what one read returned. `now` is in seconds, on any steady clock. */
void input_feed(struct input_decoder *decoder, const char *bytes, size_t len, double now,
                input_sink *sink, void *context);

/* How long to wait for the rest of a sequence before input_flush; 0 when none is begun. */
double input_patience(const struct input_decoder *decoder);

/* Gives up on the rest of a sequence: a lone escape byte was the Esc key. */
void input_flush(struct input_decoder *decoder, input_sink *sink, void *context);

bool input_is_text(int key);

#endif
