#include "tui/settings/colour.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NAMED = 8, BASIC = 16, FIRST_GREY = 232, PALETTE = 256, BLACK = 0, WHITE = 7 };

static int channel(int rgb, int index)
{
    return rgb >> (16 - 8 * index) & 0xff;
}

/* xterm's palette. */
static int rgb_of(int value)
{
    static const int basic[BASIC] = { 0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd,
                                      0x00cdcd, 0xe5e5e5, 0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00,
                                      0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff };
    static const int levels[] = { 0, 95, 135, 175, 215, 255 };
    if (value >= COLOUR_RGB)
        return value - COLOUR_RGB;
    if (value < BASIC)
        return basic[value];
    if (value >= FIRST_GREY)
        return (8 + 10 * (value - FIRST_GREY)) * 0x010101;
    value -= BASIC;
    return levels[value / 36] << 16 | levels[value / 6 % 6] << 8 | levels[value % 6];
}

static int nearest(int rgb, int first, int end)
{
    int best = first;
    int least = INT_MAX;
    for (int index = first; index < end; index++) {
        int distance = 0;
        for (int c = 0; c < 3; c++) {
            int gap = channel(rgb, c) - channel(rgb_of(index), c);
            distance += gap * gap;
        }
        if (distance < least) {
            least = distance;
            best = index;
        }
    }
    return best;
}

/* By hue, not distance: the nearest basic colour to a pastel red is grey, which loses its point. */
static int basic_of(int value)
{
    if (value < BASIC)
        return value;
    int rgb = rgb_of(value);
    int high = 0;
    int low = 255;
    for (int c = 0; c < 3; c++) {
        high = channel(rgb, c) > high ? channel(rgb, c) : high;
        low = channel(rgb, c) < low ? channel(rgb, c) : low;
    }
    if (high - low < 48) {
        static const int greys[] = { BLACK, NAMED + BLACK, WHITE, NAMED + WHITE };
        return greys[(high >= 80) + (high >= 160) + (high >= 236)];
    }
    int hue = 0;
    for (int c = 0; c < 3; c++)
        hue |= (channel(rgb, c) > (high + low) / 2) << c;
    return high > 224 ? NAMED + hue : hue;
}

static bool spells(const char *word, size_t len, const char *name)
{
    return strlen(name) == len && strncasecmp(word, name, len) == 0;
}

static bool parse_value(const char *word, size_t len, int *out)
{
    static const char *const names[NAMED] = { "black", "red",     "green", "yellow",
                                              "blue",  "magenta", "cyan",  "white" };
    static const char bright[] = "bright-";
    if (spells(word, len, "default")) {
        *out = COLOUR_DEFAULT;
        return true;
    }
    if (word[0] == '#') {
        if (len != 7 || strspn(word + 1, "0123456789abcdefABCDEF") != 6)
            return false;
        *out = COLOUR_RGB + (int)strtol(word + 1, NULL, 16);
        return true;
    }
    if (len > 0 && len <= 3 && strspn(word, "0123456789") == len) {
        *out = (int)strtol(word, NULL, 10);
        return *out < PALETTE;
    }
    size_t skip = strncasecmp(word, bright, strlen(bright)) == 0 ? strlen(bright) : 0;
    for (int i = 0; i < NAMED; i++) {
        if (spells(word + skip, len - skip, names[i])) {
            *out = skip ? NAMED + i : i;
            return true;
        }
    }
    return false;
}

bool colour_parse(const char *word, struct colour *out)
{
    size_t len = strcspn(word, "/");
    if (!parse_value(word, len, &out->value))
        return false;
    out->basic = basic_of(out->value);
    if (!word[len])
        return true;
    const char *fallback = word + len + 1;
    return parse_value(fallback, strlen(fallback), &out->basic) && out->basic < BASIC;
}

int colour_reduce(struct colour colour, int colours)
{
    if (colour.value == COLOUR_DEFAULT || colours < NAMED)
        return COLOUR_DEFAULT;
    if (colours > PALETTE) {
        if (colour.value < NAMED)
            return colour.value;
        return rgb_of(colour.value) < NAMED ? NAMED : rgb_of(colour.value);
    }
    if (colours == PALETTE)
        return colour.value < PALETTE ? colour.value
                                      : nearest(rgb_of(colour.value), BASIC, PALETTE);
    if (colours >= BASIC || colour.basic < NAMED)
        return colour.basic;
    /* Grey would turn into black, which is usually the background. */
    return colour.basic == COLOUR_GREY ? COLOUR_DEFAULT : colour.basic - NAMED;
}

bool colour_is_light(struct colour colour)
{
    if (colour.value == COLOUR_DEFAULT)
        return false;
    int rgb = rgb_of(colour.value);
    return 299 * channel(rgb, 0) + 587 * channel(rgb, 1) + 114 * channel(rgb, 2) > 118000;
}
