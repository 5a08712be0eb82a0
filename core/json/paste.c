#include "core/json/paste.h"

#include <string.h>

#include "core/json/foreign.h"

#define FENCE "```"
#define PROMPT "$ "
#define LOG_START "==== START logs for container "
#define LOG_END "==== END logs for container "

/* As klog writes it: "W0102 15:04:05.000000". */
static bool is_klog(struct span line)
{
    static const char shape[] = "0000 00:00:00.";
    if (line.len < sizeof shape || !*line.at || !strchr("IWEF", *line.at))
        return false;
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '0' ? line.at[i + 1] < '0' || line.at[i + 1] > '9'
                            : line.at[i + 1] != shape[i])
            return false;
    return true;
}

/* What kubectl writes to standard error, which 2>&1 or a terminal mixes in. */
static bool is_message(struct span line)
{
    return scan_begins(line, "Warning: ") || scan_begins(line, "No resources found") ||
           scan_begins(line, "Error from server") || scan_begins(line, "error: ") || is_klog(line);
}

/* The end mark follows the log at once, even if that has no line end. */
static bool ends_log(struct span line)
{
    for (; line.len; line.at++, line.len--)
        if (*line.at == '=' && scan_begins(line, LOG_END))
            return true;
    return false;
}

/* The next line. One that is a message or part of a dumped log comes as an empty one. */
static struct span next_line(struct span *rest, bool *in_log)
{
    struct span line = scan_line(rest);
    bool logged = *in_log || scan_begins(line, LOG_START);
    *in_log = logged && !ends_log(line);
    return logged || is_message(line) ? (struct span){ "\n", 1 } : line;
}

static bool is_comment(struct span line)
{
    return scan_begins(line, "#") || scan_begins(line, "//");
}

static bool is_empty(struct span line)
{
    return scan_begins(line, "\n") || scan_begins(line, "\r\n");
}

/* Only at a line's very start, where neither JSON nor an object's YAML has any of these. */
static bool is_wrapped(struct span text, bool *fenced)
{
    bool wrapped = is_comment(text), in_log = false;
    while (text.len) {
        const char *start = text.at;
        struct span line = next_line(&text, &in_log);
        *fenced |= scan_begins(line, FENCE);
        wrapped |= line.at != start || scan_begins(line, PROMPT);
    }
    return wrapped || *fenced;
}

struct span paste_unwrap(struct span text, struct buf *storage)
{
    bool fenced = false;
    if (foreign_archive(text) || !is_wrapped(text, &fenced))
        return text;
    bool inside = !fenced, in_data = false, in_yaml = false, in_log = false;
    while (text.len) {
        struct span line = next_line(&text, &in_log);
        inside ^= scan_begins(line, FENCE);
        if (scan_begins(line, FENCE) || scan_begins(line, PROMPT)) {
            /* The output of two commands is two documents, which YAML must be told. */
            buf_puts(storage, in_data && in_yaml ? "---\n" : "\n");
            in_data = false;
        } else if (!inside || (!in_data && (is_comment(line) || is_empty(line)))) {
            buf_putc(storage, '\n');
        } else {
            in_yaml = in_data ? in_yaml : !scan_begins(line, "{") && !scan_begins(line, "[");
            in_data = true;
            buf_add(storage, line.at, line.len);
        }
    }
    return (struct span){ buf_text(storage), storage->len };
}
