/* Picks the revision to roll back to, showing what each would change. */
#ifndef TUI_SCREEN_DIALOGS_ROLLBACK_H
#define TUI_SCREEN_DIALOGS_ROLLBACK_H

#include "tui/screen/screen.h"

void rollback_open(struct screen *screen, const struct rollout_view *view,
                   const struct action *action);

#endif
