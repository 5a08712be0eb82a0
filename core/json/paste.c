#include "core/json/paste.h"

#include <string.h>

#define FENCE "```"
#define PROMPT "$ "

static bool begins(struct span line, const char *prefix)
{
    return line.len >= strlen(prefix) && !memcmp(line.at, prefix, strlen(prefix));
}

/* Only at a line's very start, where neither JSON nor an object's YAML has any of these. */
static bool any_line_begins(struct span rest, const char *prefix)
{
    while (rest.len)
        if (begins(scan_line(&rest), prefix))
            return true;
    return false;
}

static bool is_comment(struct span line)
{
    return begins(line, "#") || begins(line, "//");
}

static bool is_empty(struct span line)
{
    return begins(line, "\n") || begins(line, "\r\n");
}

struct span paste_unwrap(struct span text, struct buf *storage)
{
    bool fenced = any_line_begins(text, FENCE);
    if (!fenced && !is_comment(text) && !any_line_begins(text, PROMPT))
        return text;
    bool inside = !fenced, in_data = false, in_yaml = false;
    while (text.len) {
        struct span line = scan_line(&text);
        inside ^= begins(line, FENCE);
        if (begins(line, FENCE) || begins(line, PROMPT)) {
            /* The output of two commands is two documents, which YAML must be told. */
            buf_puts(storage, in_data && in_yaml ? "---\n" : "\n");
            in_data = false;
        } else if (!inside || (!in_data && (is_comment(line) || is_empty(line)))) {
            buf_putc(storage, '\n');
        } else {
            in_yaml = in_data ? in_yaml : !begins(line, "{") && !begins(line, "[");
            in_data = true;
            buf_add(storage, line.at, line.len);
        }
    }
    return (struct span){ buf_text(storage), storage->len };
}
