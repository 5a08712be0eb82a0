/* What is sent to the terminal itself, and is no part of the picture. Any text is safe to pass. */
#ifndef TUI_TERM_SEQUENCES_H
#define TUI_TERM_SEQUENCES_H

#include "core/base/buf.h"

#define SEQUENCE_SAVE_TITLE "\033[22;2t"
#define SEQUENCE_RESTORE_TITLE "\033[23;2t"

void sequence_title(struct buf *out, const char *text);
/* The bell, and the terminal's own notification. */
void sequence_alert(struct buf *out, const char *text);
void sequence_copy(struct buf *out, const char *text);

#endif
