/* The live screen. */
#ifndef TUI_SCREEN_APP_H
#define TUI_SCREEN_APP_H

#include "api/session/fleet.h"

struct config;

struct app_options {
    const char *theme; /* from --theme, or NULL */
    const struct config *config;
    /* Prints a last line, once the terminal is back to normal. */
    void (*say)(bool problem, const char *line);
    const char *on_change; /* a shell command, or NULL */
};

/* Takes over the terminal until the operator quits, and returns the exit code. */
int app_run(struct fleet *fleet, const struct app_options *options, struct error *err);

#endif
