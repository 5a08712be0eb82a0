/* Puts the terminal back when the program crashes, where only a signal handler still runs. */
#ifndef TUI_TERM_RESCUE_H
#define TUI_TERM_RESCUE_H

#include <stdbool.h>
#include <termios.h>

/* On a fatal signal, `sequence` goes to standard output and `modes` to `fd`. Both are copied. */
void rescue_install(int fd, const struct termios *modes, const char *sequence);

/* Whether the terminal is ours at present, and so would need rescuing. */
void rescue_arm(bool armed);

void rescue_remove(void);

#endif
