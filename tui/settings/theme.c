#include "tui/settings/theme.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/base/arena.h"
#include "core/base/embedded.h"
#include "core/base/encoding.h"
#include "core/base/map.h"
#include "core/base/text.h"
#include "tui/settings/user_file.h"

#define BLANKS " \t"

static const char *const paint_names[PAINT_COUNT] = {
    [PAINT_SCREEN] = "screen",     [PAINT_HEADER] = "header",
    [PAINT_FOOTER] = "footer",     [PAINT_SELECTION] = "selection",
    [PAINT_DIALOG] = "dialog",     [PAINT_INPUT] = "input",
    [PAINT_TEXT] = "text",         [PAINT_STRONG] = "strong",
    [PAINT_MUTED] = "muted",       [PAINT_DISABLED] = "disabled",
    [PAINT_HEADING] = "heading",   [PAINT_BORDER] = "border",
    [PAINT_FOCUS] = "focus",       [PAINT_BRAND] = "brand",
    [PAINT_CONTEXT] = "context",   [PAINT_KEY] = "key",
    [PAINT_BADGE] = "badge",       [PAINT_ALARM] = "alarm",
    [PAINT_HEALTHY] = "healthy",   [PAINT_PROGRESSING] = "progressing",
    [PAINT_PAUSED] = "paused",     [PAINT_FAILING] = "failing",
    [PAINT_FAILED] = "failed",     [PAINT_ABORTED] = "aborted",
    [PAINT_DEGRADED] = "degraded", [PAINT_GOOD] = "good",
    [PAINT_WARNING] = "warning",   [PAINT_ERROR] = "error",
    [PAINT_NEW] = "new",           [PAINT_OLD] = "old",
    [PAINT_TRACK] = "track",
};

/* In the order of the STYLE_ bits. */
static const char *const attribute_names[] = { "bold",      "dim",     "italic",
                                               "underline", "reverse", "solid" };

static const struct style plain = { .front = { COLOUR_DEFAULT, COLOUR_DEFAULT },
                                    .back = { COLOUR_DEFAULT, COLOUR_DEFAULT } };

struct parser {
    struct theme theme;
    struct map variables; /* from "$name" to struct colour */
    struct arena arena;
    bool styled; /* a role has been set */
    struct error *err;
};

static int find_name(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(names[i], name) == 0)
            return (int)i;
    return -1;
}

static bool parse_colour(struct parser *parser, const char *word, struct colour *out)
{
    if (word[0] != '$') {
        return colour_parse(word, out) ||
               error_set(parser->err, ERR_USAGE, "\"%s\" is not a colour", word);
    }
    const struct colour *known = map_get(&parser->variables, word);
    if (!known)
        return error_set(parser->err, ERR_USAGE, "%s is not defined above this line", word);
    *out = *known;
    return true;
}

static bool parse_style(struct parser *parser, char *value, struct style *out)
{
    *out = plain;
    bool has_front = false;
    char *rest = NULL;
    for (char *word = strtok_r(value, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
        int attribute = find_name(attribute_names, COUNT(attribute_names), word);
        if (attribute >= 0) {
            out->attributes |= 1U << attribute;
        } else if (strcasecmp(word, "on") == 0) {
            word = strtok_r(NULL, BLANKS, &rest);
            if (!word)
                return error_set(parser->err, ERR_USAGE, "a colour must follow \"on\"");
            if (!parse_colour(parser, word, &out->back))
                return false;
        } else if (!parse_colour(parser, word, &out->front)) {
            return false;
        } else if (has_front) {
            return error_set(
                parser->err, ERR_USAGE,
                "this line has two text colours. Put \"on\" before the background colour");
        } else {
            has_front = true;
        }
    }
    return true;
}

static bool parse_setting(struct parser *parser, const char *key, char *value)
{
    if (strcasecmp(key, "format") == 0) {
        return text_is(value, "1") ||
               error_set(parser->err, ERR_USAGE, "this rolltop reads format 1, not %s", value);
    }
    if (strcasecmp(key, "inherit") == 0) {
        if (parser->styled)
            return error_set(parser->err, ERR_USAGE, "inherit must come before the first role");
        return theme_builtin(value, &parser->theme) ||
               error_set(parser->err, ERR_USAGE, "no built-in theme is named \"%s\"", value);
    }
    if (key[0] == '$') {
        struct colour *colour = arena_take(&parser->arena, sizeof *colour);
        if (!parse_colour(parser, value, colour))
            return false;
        map_put(&parser->variables, key, colour);
        return true;
    }
    int paint = find_name(paint_names, PAINT_COUNT, key);
    if (paint < 0)
        return error_set(parser->err, ERR_USAGE, "unknown role \"%s\"", key);
    parser->styled = true;
    return parse_style(parser, value, &parser->theme.styles[paint]);
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t len = strlen(text); len && strchr(BLANKS, text[len - 1]); len--)
        text[len - 1] = '\0';
    return text;
}

/* Inside a line only a # that stands alone begins a comment, since colours begin with one too. */
static void cut_comment(char *line)
{
    for (char *mark = strchr(line, '#'); mark; mark = strchr(mark + 1, '#')) {
        if (mark == line || !mark[1] || strchr(BLANKS, mark[1])) {
            *mark = '\0';
            return;
        }
    }
}

static bool parse_line(struct parser *parser, char *line)
{
    line = trim(line);
    cut_comment(line);
    if (!*line)
        return true;
    char *equals = strchr(line, '=');
    if (!equals)
        return error_set(parser->err, ERR_USAGE, "expected ROLE = STYLE");
    *equals = '\0';
    const char *key = trim(line);
    char *value = trim(equals + 1);
    if (!*value)
        return error_set(parser->err, ERR_USAGE, "%s has no value", key);
    return parse_setting(parser, key, value);
}

static bool parse_onto(struct theme *theme, const char *source, const char *text, size_t len,
                       struct error *err)
{
    struct parser parser = { .theme = *theme, .err = err };
    struct buf converted = { 0 };
    bool decoded = encoding_to_utf8(&text, &len, &converted);
    char *line = arena_strndup(&parser.arena, text, len);
    buf_free(&converted);
    bool ok = (decoded && strlen(line) == len) ||
              error_set(err, ERR_USAGE, "%s: not a text file", source);
    for (int number = 1; ok && *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != '\0') + text_starts(end, "\r\n");
        *end = '\0';
        ok = parse_line(&parser, line) || error_wrap(err, "%s:%d", source, number);
        line = next;
    }
    if (ok)
        *theme = parser.theme;
    map_free(&parser.variables);
    arena_free(&parser.arena);
    return ok;
}

bool theme_parse(const char *source, const char *text, size_t len, struct theme *out,
                 struct error *err)
{
    theme_builtin("default", out);
    return parse_onto(out, source, text, len, err);
}

bool theme_builtin(const char *name, struct theme *out)
{
    const struct embedded *file = embedded_themes;
    while (file->name && !text_is(file->name, name))
        file++;
    if (!file->name)
        return false;
    struct error err;
    if (!text_is(name, "default"))
        return theme_parse(name, (const char *)file->data, file->size, out, &err);
    for (size_t i = 0; i < PAINT_COUNT; i++)
        out->styles[i] = plain;
    return parse_onto(out, name, (const char *)file->data, file->size, &err);
}

static bool refuse_name(const char *name, const char *path, struct error *err)
{
    struct buf names = { 0 };
    for (const struct embedded *file = embedded_themes; file->name; file++) {
        buf_separate(&names, ", ");
        buf_puts(&names, file->name);
    }
    error_set(err, ERR_USAGE, "no theme \"%s\": there is no file %s. The built-in themes are %s",
              name, text_or(path, "for it"), buf_text(&names));
    buf_free(&names);
    return false;
}

bool theme_load(const char *name, struct theme *out, struct error *err)
{
    char *relative = xasprintf("themes/%s.theme", name);
    bool is_path = strchr(name, '/') || text_ends(name, ".theme");
    char *path = is_path ? xstrdup(name) : user_file_path(relative);
    struct buf text = { 0 };
    bool found = false;
    bool ok = !path || user_file_read(path, &text, &found, err);
    if (ok && found)
        ok = theme_parse(path, buf_text(&text), text.len, out, err);
    else if (ok)
        ok = theme_builtin(name, out) || refuse_name(name, path, err);
    buf_free(&text);
    free(path);
    free(relative);
    return ok;
}

void theme_tint_header(struct theme *theme, struct colour colour)
{
    if (colour.value == COLOUR_DEFAULT)
        return;
    struct colour black = { 16, 0 };
    struct colour white = { 231, 15 };
    struct colour text = colour_is_light(colour) ? black : white;
    theme->styles[PAINT_HEADER] = (struct style){ text, colour, STYLE_SOLID };
    theme->styles[PAINT_CONTEXT] = (struct style){ colour, text, STYLE_BOLD };
}

static int or_beneath(int colour, int beneath)
{
    return colour == COLOUR_DEFAULT ? beneath : colour;
}

static struct ink layer(struct ink beneath, const struct style *style, int colours)
{
    int front = colour_reduce(style->front, colours);
    int back = colour_reduce(style->back, colours);
    if (back != COLOUR_DEFAULT)
        return (struct ink){ or_beneath(front, beneath.front), back, style->attributes };
    if (colours < 16 && style->front.basic == COLOUR_GREY)
        beneath.attributes |= STYLE_DIM;
    if (beneath.attributes & (STYLE_SOLID | STYLE_REVERSE) || front == beneath.back)
        front = COLOUR_DEFAULT;
    return (struct ink){ or_beneath(front, beneath.front), beneath.back,
                         beneath.attributes | style->attributes };
}

struct ink theme_ink(const struct theme *theme, enum paint paint, enum paint ground, int colours)
{
    struct ink bare = { COLOUR_DEFAULT, COLOUR_DEFAULT, 0 };
    struct ink screen = layer(bare, &theme->styles[PAINT_SCREEN], colours);
    struct ink under = layer(screen, &theme->styles[ground], colours);
    if (ground == PAINT_SELECTION && colours < 256) {
        /* Among so few colours, coloured text on a coloured bar is hard to read, and a subtle bar
         * may have turned into the background. */
        if (under.back == screen.back)
            under.attributes |= STYLE_REVERSE;
        under.attributes |= STYLE_SOLID;
    }
    return layer(under, &theme->styles[paint], colours);
}
