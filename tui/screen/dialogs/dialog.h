/* The frame that every dialog has: a title, a body, and its keys along the bottom. */
#ifndef TUI_SCREEN_DIALOGS_DIALOG_H
#define TUI_SCREEN_DIALOGS_DIALOG_H

#include "tui/screen/screen.h"
#include "tui/widgets/pen.h"
#include "tui/widgets/prose.h"

enum { DIALOG_NARROW = 56, DIALOG_MEDIUM = 72, DIALOG_WIDE = 92 };

struct dialog {
    struct rect box;
    struct rect inside; /* may be shorter than was asked for */
    struct pen keys;    /* what the hints left of their row */
};

/* The columns inside a dialog that would like `wanted`. */
int dialog_width(struct rect body, int wanted);

struct dialog dialog_draw(const struct layer *layer, struct frame *frame, struct rect body,
                          const char *title, int width, int rows);

/* A dialog that holds only text, which the layer's scroll moves. */
struct dialog dialog_draw_prose(const struct layer *layer, struct rect body, const char *title,
                                const struct prose *prose);

/* Says where an action would land. `namespace` may be NULL. */
void dialog_add_place(struct prose *prose, const struct session *session, const char *namespace);

#endif
