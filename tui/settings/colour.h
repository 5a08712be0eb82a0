/* Colours as themes spell them, and the nearest that a terminal can show. */
#ifndef TUI_SETTINGS_COLOUR_H
#define TUI_SETTINGS_COLOUR_H

#include <stdbool.h>

#define COLOUR_DEFAULT (-1)  /* that of whatever lies underneath */
#define COLOUR_RGB (1 << 24) /* marks 0xrrggbb; without it, a number in the 256-colour palette */
#define COLOUR_GREY 8        /* bright-black, which a terminal with eight colours lacks */

struct colour {
    int value;
    int basic; /* what stands in for it among sixteen colours */
};

/* `default`, a name, 0 to 255 or #rrggbb, optionally followed by /NAME for sixteen colours. */
bool colour_parse(const char *word, struct colour *out);

/* The terminal's number for the colour, or COLOUR_DEFAULT. Past 256 colours, 0 to 7 are the named
 * ones and the rest are 0xrrggbb, as in terminfo's direct-colour entries. */
int colour_reduce(struct colour colour, int colours);

bool colour_is_light(struct colour colour);

#endif
