/*
 * A pseudo-terminal for a credential plugin that runs behind the live screen, or beside other
 * plugins. Most say nothing, and the screen stays up. Once one writes and then waits, the real
 * terminal is borrowed and joined to it, for one plugin at a time.
 */
#ifndef API_LOGIN_CONSOLE_H
#define API_LOGIN_CONSOLE_H

#include <stdbool.h>

struct console;
struct ev_loop;

/* The live screen, from which a plugin may borrow the terminal. All NULL when there is none. */
struct terminal_lender {
    /*
     * Called with true when a plugin turns out to need the terminal, and with false after. In
     * between, neither paint nor read keys.
     */
    void (*lend)(void *user, bool lend);
    void *user;
};

/* NULL if the system has no pseudo-terminal to give. */
struct console *console_open(struct ev_loop *loop, const struct terminal_lender *lender);
/* The plugin's end. Borrowed. */
int console_device(const struct console *console);
const char *console_device_name(const struct console *console);
/* The end of what the plugin has written. Valid until the loop runs again. */
const char *console_output(struct console *console);
bool console_was_shown(const struct console *console);
/* Gives the terminal back. Takes NULL. */
void console_close(struct console *console);

#endif
