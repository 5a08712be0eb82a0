#include "core/json/document.h"

#include <string.h>

#include "core/base/encoding.h"
#include "core/json/yaml_read.h"

static size_t skip_space(const struct yaml_source *source, size_t at)
{
    while (at < source->len && source->text[at] && strchr(" \t\r\n", source->text[at]))
        at++;
    return at;
}

/* The length of the bracketed value that text starts with, or 0 if it is unclosed or too deep. */
static size_t bracketed_length(const char *text, size_t len)
{
    int depth = 0;
    if (!len || (*text != '{' && *text != '['))
        return 0;
    for (size_t i = 0; i < len; i++) {
        if (text[i] == '"') {
            for (i++; i < len && text[i] != '"'; i++)
                i += text[i] == '\\';
        } else if (text[i] == '{' || text[i] == '[') {
            if (++depth > DOCUMENT_MAX_DEPTH)
                return 0;
        } else if ((text[i] == '}' || text[i] == ']') && !--depth) {
            return i + 1;
        }
    }
    return 0;
}

static bool between_documents(const struct yaml_source *source, size_t at)
{
    const char *text = source->text + at;
    size_t left = source->len - at;
    return !left || *text == '{' || *text == '[' || (left >= 3 && !memcmp(text, "---", 3));
}

static void drop_repeats_deeply(cJSON *node)
{
    if (cJSON_IsObject(node))
        yaml_drop_repeats(node);
    JSON_EACH (item, node)
        drop_repeats_deeply(item);
}

/*
 * Takes the JSON values at the start: cJSON is faster than libyaml, and allows several in a row.
 * Whatever it refuses is left for libyaml, which either reads it or can say what is wrong.
 */
static void take_json(struct yaml_source *source, cJSON *documents)
{
    for (;;) {
        size_t start = skip_space(source, source->start);
        size_t len = bracketed_length(source->text + start, source->len - start);
        size_t next = skip_space(source, start + len);
        if (!len || !between_documents(source, next) || memchr(source->text + start, 0, len))
            return;
        cJSON *value = json_parse(source->text + start, len);
        if (!value)
            return;
        drop_repeats_deeply(value);
        cJSON_AddItemToArray(documents, value);
        source->start = next;
    }
}

static bool parse(struct yaml_source source, cJSON **out, struct error *err)
{
    if (source.len > DOCUMENT_MAX_BYTES)
        return error_set(err, ERR_USAGE, "%s: larger than the limit of %d MiB", source.name,
                         DOCUMENT_MAX_BYTES >> 20);
    if (!source.len)
        source.text = "";
    struct buf converted = { 0 };
    cJSON *documents = cJSON_CreateArray();
    bool ok = encoding_to_utf8(&source.text, &source.len, &converted) ||
              error_set(err, ERR_USAGE, "%s:%zu: broken UTF-16", source.name,
                        yaml_line_at(&source, source.len));
    if (ok && !source.keep_lines)
        take_json(&source, documents);
    ok = ok && (source.start == source.len || yaml_read(&source, documents, err));
    buf_free(&converted);
    if (ok)
        *out = documents;
    else
        cJSON_Delete(documents);
    return ok;
}

bool document_parse(const char *name, const char *bytes, size_t len, cJSON **out, struct error *err)
{
    return parse((struct yaml_source){ .name = name, .text = bytes, .len = len }, out, err);
}

bool document_parse_lines(const char *name, const char *bytes, size_t len, cJSON **out,
                          struct error *err)
{
    struct yaml_source source = { .name = name, .text = bytes, .len = len, .keep_lines = true };
    return parse(source, out, err);
}

bool document_parse_as_written(const char *name, const char *bytes, size_t len, cJSON **out,
                               struct error *err)
{
    struct yaml_source source = { name, bytes, len, .keep_lines = true, .as_written = true };
    return parse(source, out, err);
}

int document_line(const cJSON *node)
{
    return node->valueint;
}
