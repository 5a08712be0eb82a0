/* One painting of the screen. */
#ifndef TUI_WIDGETS_FRAME_H
#define TUI_WIDGETS_FRAME_H

#include "core/base/arena.h"
#include "core/base/chrono.h"
#include "tui/term/canvas.h"

struct frame {
    struct canvas *canvas;
    struct arena *arena; /* emptied before the next frame */
    millis now;
    millis expires;      /* when time alone changes the picture; 0 if it never does */
    bool stale;          /* the link is down, so nothing shown is known to be true */
    const char *pointed; /* the whole text of what the cursor is on, to be copied; or NULL */
};

/* Whatever is drawn from the time goes through these, so that the program can sleep otherwise. */
void frame_expire(struct frame *frame, millis moment);

/* The time since or until a moment, to the second while it is near; "" for no moment. */
const char *frame_since(struct frame *frame, millis moment);
const char *frame_until(struct frame *frame, millis moment);

/* The age of something at rest, in one unit: 45s, 12m, 3h, 20d. */
const char *frame_age(struct frame *frame, millis moment);

const char *frame_printf(struct frame *frame, const char *format, ...) PRINTF_LIKE(2, 3);

/* A count, or "?" if it is not known. */
const char *frame_count(struct frame *frame, int count);

#endif
