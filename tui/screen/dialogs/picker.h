/* Picks a namespace or a context from a list that narrows as one types. */
#ifndef TUI_SCREEN_DIALOGS_PICKER_H
#define TUI_SCREEN_DIALOGS_PICKER_H

#include "tui/screen/screen.h"

void picker_namespaces(struct screen *screen, int unused);
void picker_contexts(struct screen *screen, int unused);
/* Marks the context under the cursor. The top layer must be the picker of contexts. */
void picker_mark(struct screen *screen, int unused);

#endif
