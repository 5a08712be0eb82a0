/* The terminal: shows a canvas through ncurses, reads keys, and leaves all as it was found. */
#ifndef TUI_TERM_TERMINAL_H
#define TUI_TERM_TERMINAL_H

#include <stdbool.h>

#include "core/base/error.h"
#include "tui/settings/theme.h"
#include "tui/term/canvas.h"
#include "tui/term/input.h"

struct ev_loop;
struct terminal;

struct terminal_hooks {
    input_sink *input;
    void (*redraw)(void *context);          /* the size changed, or the picture was lost */
    void (*end)(void *context, int signal); /* a signal or a hang-up asks the program to end */
    void *context;
};

/* One at a time. Keys come from /dev/tty when standard input is no terminal. */
bool terminal_open(struct ev_loop *loop, const struct terminal_hooks *hooks, struct terminal **out,
                   struct error *err);
void terminal_close(struct terminal *terminal);

/* Copies the theme. Under NO_COLOR, or without colours, `mono` takes its place. */
void terminal_set_theme(struct terminal *terminal, const struct theme *theme);

/* Gives the canvas the terminal's size and character set, and clears it. */
void terminal_prepare(const struct terminal *terminal, struct canvas *canvas);

/* Writes the cells that changed. Does nothing while the terminal is lent out. */
void terminal_show(struct terminal *terminal, const struct canvas *canvas);

/* Rings the bell, notifies, and shows `title` in the window's title until the next key. */
void terminal_alert(struct terminal *terminal, const char *text, const char *title);
/* No terminal says whether it took the text. */
void terminal_copy(struct terminal *terminal, const char *text);

/* Hands the terminal, in its original state, to another program, and takes it back. */
void terminal_lend(struct terminal *terminal);
void terminal_reclaim(struct terminal *terminal);

#endif
