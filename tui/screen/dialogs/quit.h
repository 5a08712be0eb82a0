/* Quitting. It waits for the answer to a confirmed write, and asks while a lengthy operation runs.
 */
#ifndef TUI_SCREEN_DIALOGS_QUIT_H
#define TUI_SCREEN_DIALOGS_QUIT_H

#include "tui/screen/screen.h"

void quit_ask(struct screen *screen, int unused);
void quit_now(struct screen *screen, int unused);
/* A task has stopped running. If quitting was waiting for that, it goes ahead or is called off. */
void quit_reconsider(struct screen *screen, bool succeeded);
/* Says, a line at a time, whatever the operator would not learn once the screen is gone. */
void quit_tell(const struct screen *screen, void (*say)(bool problem, const char *line));

#endif
