/* One line of text being typed. */
#ifndef TUI_WIDGETS_EDITOR_H
#define TUI_WIDGETS_EDITOR_H

#include "tui/widgets/pen.h"

/* Starts zeroed. */
struct editor {
    char text[1024];
    size_t cursor; /* in bytes */
};

void editor_set(struct editor *editor, const char *text);

/* False if the key is not one that edits. */
bool editor_key(struct editor *editor, int key);

/* Fills the pen's room. The placeholder shows while there is no text. */
void editor_draw(const struct editor *editor, struct frame *frame, struct pen pen,
                 const char *placeholder);

#endif
