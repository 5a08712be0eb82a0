#include <string.h>

#include "core/base/text.h"
#include "core/json/yaml_read.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A key that takes over 1024 characters to write has to be marked with a question mark. */
enum { LONGEST_SIMPLE_KEY = 1000 };

/* Cautious, since readers disagree about what starts with a digit: dates, 1:30, 0o7. */
static bool can_be_plain(const char *text)
{
    size_t len = strlen(text);
    if (!len || !strchr(LETTERS "/", *text) || text[strspn(text, LETTERS "0123456789 -_./:@=+,")] ||
        strchr(": ", text[len - 1]) || strstr(text, ": "))
        return false;
    cJSON *other = yaml_resolve(text);
    bool is_text = !other;
    cJSON_Delete(other);
    return is_text;
}

/* JSON's strings are YAML's too, but for a few characters that YAML wants escaped. */
static void write_quoted(struct buf *out, const char *text)
{
    static const struct {
        const char *bytes, *escape;
    } special[] = {
        { "\xe2\x80\xa8", "\\u2028" }, { "\xe2\x80\xa9", "\\u2029" }, { "\xef\xbb\xbf", "\\ufeff" },
        { "\xef\xbf\xbe", "\\ufffe" }, { "\xef\xbf\xbf", "\\uffff" },
    };
    struct buf json = { 0 };
    json_write_string(&json, text);
    for (const char *at = json.data; *at;) {
        size_t i = 0;
        while (i < COUNT(special) && !text_starts(at, special[i].bytes))
            i++;
        if (i < COUNT(special)) {
            buf_puts(out, special[i].escape);
            at += strlen(special[i].bytes);
        } else {
            buf_putc(out, *at++);
        }
    }
    buf_free(&json);
}

static void write_string(struct buf *out, const char *text)
{
    if (can_be_plain(text))
        buf_puts(out, text);
    else
        write_quoted(out, text);
}

static void write_key(struct buf *out, const char *key, int indent)
{
    struct buf text = { 0 };
    write_string(&text, key);
    if (text.len > LONGEST_SIMPLE_KEY)
        buf_printf(out, "? %s\n%*s:", text.data, indent, "");
    else
        buf_printf(out, "%s:", text.data);
    buf_free(&text);
}

/* The first line is already indented. */
static void write_node(struct buf *out, const cJSON *node, int indent)
{
    if (!json_first(node)) {
        if (node && cJSON_IsString(node))
            write_string(out, node->valuestring);
        else
            json_write(out, node);
        buf_putc(out, '\n');
        return;
    }
    JSON_EACH (item, node) {
        int inner = indent + 2;
        if (item != node->child)
            buf_printf(out, "%*s", indent, "");
        if (cJSON_IsArray(node)) {
            buf_puts(out, "- ");
        } else {
            write_key(out, item->string, indent);
            inner = cJSON_IsArray(item) ? indent : inner;
            buf_printf(out, "%s%*s", item->child ? "\n" : " ", item->child ? inner : 0, "");
        }
        write_node(out, item, inner);
    }
}

void document_write_yaml(struct buf *out, const cJSON *node)
{
    write_node(out, node, 0);
}
