/* Quitting, which asks first while a lengthy operation runs. */
#ifndef TUI_SCREEN_DIALOGS_QUIT_H
#define TUI_SCREEN_DIALOGS_QUIT_H

#include "tui/screen/screen.h"

void quit_ask(struct screen *screen, int unused);
void quit_now(struct screen *screen, int unused);

#endif
