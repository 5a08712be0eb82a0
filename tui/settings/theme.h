/* Colours by role, read from theme files. The format is in docs/themes.md. */
#ifndef TUI_SETTINGS_THEME_H
#define TUI_SETTINGS_THEME_H

#include <stdbool.h>
#include <stddef.h>

#include "core/base/error.h"
#include "tui/settings/colour.h"

/* Theme files name these, so a role may be added but never renamed or removed. */
enum paint {
    /* What text stands on. */
    PAINT_SCREEN,
    PAINT_HEADER,
    PAINT_FOOTER,
    PAINT_SELECTION,
    PAINT_DIALOG,
    PAINT_INPUT,

    PAINT_TEXT,
    PAINT_STRONG,
    PAINT_MUTED,
    PAINT_DISABLED,
    PAINT_HEADING,
    PAINT_BORDER,
    PAINT_FOCUS,
    PAINT_BRAND,
    PAINT_CONTEXT,
    PAINT_KEY,
    PAINT_BADGE,
    PAINT_ALARM,

    PAINT_HEALTHY,
    PAINT_PROGRESSING,
    PAINT_PAUSED,
    PAINT_FAILING,
    PAINT_FAILED,
    PAINT_ABORTED,
    PAINT_DEGRADED,

    PAINT_GOOD,
    PAINT_WARNING,
    PAINT_ERROR,
    PAINT_NEW,
    PAINT_OLD,
    PAINT_TRACK,
    PAINT_COUNT
};

enum {
    STYLE_BOLD = 1 << 0,
    STYLE_DIM = 1 << 1,
    STYLE_ITALIC = 1 << 2,
    STYLE_UNDERLINE = 1 << 3,
    STYLE_REVERSE = 1 << 4,
    STYLE_SOLID = 1 << 5, /* text on this ground takes the ground's colour */
};

struct style {
    struct colour front, back;
    unsigned attributes;
};

struct theme {
    struct style styles[PAINT_COUNT];
};

/* A style as one terminal can show it. The colours are those of colour_reduce. */
struct ink {
    int front, back;
    unsigned attributes;
};

/* `name` is a file in the user's themes folder, a compiled-in theme, or a path with a slash. */
bool theme_load(const char *name, struct theme *out, struct error *err);

/* Reads a theme's text. `source` goes into errors. */
bool theme_parse(const char *source, const char *text, size_t len, struct theme *out,
                 struct error *err);

/* False when no theme of that name is compiled in. */
bool theme_builtin(const char *name, struct theme *out);

/* Paints the whole header in one colour, with text that stands out from it. */
void theme_tint_header(struct theme *theme, struct colour colour);

/* How `paint` looks on `ground`, on a terminal with that many colours. */
struct ink theme_ink(const struct theme *theme, enum paint paint, enum paint ground, int colours);

#endif
