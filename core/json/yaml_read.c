/* Builds cJSON from libyaml's events, so that the limits apply before the work is done. */
#include "core/json/yaml_read.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "core/base/encoding.h"
#include "core/base/map.h"
#include "core/base/text.h"

enum { FEW_KEYS = 24 };

/* Where a node stands, which decides whether it is packed. */
enum place { KEY, INSIDE, LISTED, ITEMS };

struct anchor {
    char *name;
    cJSON *value; /* a copy: the original may be replaced by a later key */
    size_t bytes;
    int height;
};

struct reader {
    const struct yaml_source *source;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t first_line;
    struct map anchors;
    size_t alias_bytes;
    struct yaml_tally tally;
    cJSON *documents;
    struct error *err;
};

size_t yaml_line_at(const struct yaml_source *source, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < MIN(offset, source->len); i++)
        line += source->text[i] == '\n';
    return line;
}

static bool repeated_later(const cJSON *member)
{
    for (const cJSON *other = member->next; other; other = other->next)
        if (!strcmp(other->string, member->string))
            return true;
    return false;
}

void yaml_drop_repeats(cJSON *object)
{
    struct map last = { 0 };
    if (cJSON_GetArraySize(object) > FEW_KEYS)
        JSON_EACH (member, object)
            map_put(&last, member->string, member);
    for (cJSON *member = object->child, *next; member; member = next) {
        next = member->next;
        if (last.count ? map_get(&last, member->string) != member : repeated_later(member))
            cJSON_Delete(cJSON_DetachItemViaPointer(object, member));
    }
    map_free(&last);
}

cJSON *yaml_pack(cJSON *node, struct yaml_tally *tally)
{
    tally->objects++;
    tally->values = tally->bytes = 0;
    if (!cJSON_IsObject(node) || cJSON_IsArray(json_member(node, "items")))
        return node;
    char *text = json_print(node);
    cJSON_Delete(node);
    node = cJSON_CreateRaw(text);
    free(text);
    return node;
}

static size_t event_line(const struct reader *reader)
{
    return reader->first_line + reader->event.start_mark.line;
}

static bool refuse(struct reader *reader, const char *cause)
{
    return error_set(reader->err, ERR_USAGE, "%s:%zu: %s", reader->source->name, event_line(reader),
                     cause);
}

static bool refuse_limit(struct reader *reader, const char *before, int limit, const char *unit)
{
    return error_set(reader->err, ERR_USAGE, "%s:%zu: %s the limit of %d %s", reader->source->name,
                     event_line(reader), before, limit, unit);
}

static bool refuse_depth(struct reader *reader)
{
    return refuse_limit(reader, "nested deeper than", DOCUMENT_MAX_DEPTH, "levels");
}

/* The line of a Markdown code fence up to the faulty one, or 0. Indented, an earlier one is text.
 */
static size_t fence_line(const struct yaml_source *source, size_t faulty)
{
    const char *at = source->text, *end = at + source->len;
    for (size_t line = 1; at && line <= faulty; line++) {
        while (line == faulty && at < end && *at == ' ')
            at++;
        if (end - at >= 3 && (!memcmp(at, "```", 3) || !memcmp(at, "~~~", 3)))
            return line;
        at = memchr(at, '\n', (size_t)(end - at));
        at = at ? at + 1 : NULL;
    }
    return 0;
}

/* It looks like a space and is none. libyaml may stumble only in the line after it. */
static size_t hard_space_line(const struct yaml_source *source, size_t faulty)
{
    struct span rest = { source->text, source->len };
    for (size_t line = 1; rest.len && line <= faulty; line++)
        for (struct span row = scan_line(&rest); line + 1 >= faulty && row.len; row.at++, row.len--)
            if (scan_begins(row, "\xc2\xa0"))
                return line;
    return 0;
}

static bool refuse_syntax(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const struct yaml_source *source = reader->source;
    const char *problem = text_or(parser->problem, "cannot be read");
    if (parser->error == YAML_MEMORY_ERROR)
        mem_give_up();
    if (parser->error == YAML_READER_ERROR)
        return error_set(reader->err, ERR_USAGE, "%s:%zu: not UTF-8 or UTF-16 text: %s",
                         source->name, yaml_line_at(source, source->start + parser->problem_offset),
                         problem);
    size_t last_line = yaml_line_at(source, source->len - 1);
    size_t line = reader->first_line + parser->problem_mark.line;
    size_t began = reader->first_line + parser->context_mark.line;
    size_t fence = fence_line(source, line);
    if (fence)
        return error_set(reader->err, ERR_USAGE,
                         "%s:%zu: found a Markdown code fence; keep only what is inside it",
                         source->name, fence);
    struct buf cause = { 0 };
    if (line > last_line)
        buf_puts(&cause, "ends too soon: ");
    if (text_starts(problem, "found character that cannot start"))
        problem = "found a tab, or another character that cannot start a key or a value";
    if (text_starts(problem, "did not find expected alphabetic"))
        problem = "YAML takes * or & for an alias or an anchor; put this text in quotes";
    buf_puts(&cause, problem);
    if (parser->context && began < line)
        buf_printf(&cause, " (%s from line %zu)", parser->context, began);
    size_t hard_space = hard_space_line(source, line);
    if (hard_space)
        buf_printf(&cause, ". Line %zu has a no-break space; type a plain one", hard_space);
    error_set(reader->err, ERR_USAGE, "%s:%zu: %s", source->name, MIN(line, last_line), cause.data);
    buf_free(&cause);
    return false;
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || refuse_syntax(reader);
}

/* Adds the tree's memory to *bytes, and returns how many levels of collections it has. */
static int measure(const cJSON *node, size_t *bytes)
{
    int height = 0;
    *bytes += sizeof *node + (node->string ? strlen(node->string) : 0) +
              (node->valuestring ? strlen(node->valuestring) : 0);
    JSON_EACH (item, node) {
        int below = measure(item, bytes);
        height = MAX(height, below);
    }
    return height + (cJSON_IsObject(node) || cJSON_IsArray(node));
}

static bool charge(struct reader *reader, size_t bytes)
{
    reader->alias_bytes += bytes;
    return reader->alias_bytes <= DOCUMENT_MAX_ALIAS_BYTES ||
           refuse_limit(reader, "aliases expand past", DOCUMENT_MAX_ALIAS_BYTES >> 20, "MiB");
}

/* Counts the node that the current event begins. A key takes no node of its own. */
static bool count(struct reader *reader, bool key)
{
    struct yaml_tally *tally = &reader->tally;
    tally->values += !key;
    if (reader->event.type == YAML_SCALAR_EVENT)
        tally->bytes += reader->event.data.scalar.length;
    if (tally->objects >= DOCUMENT_MAX_OBJECTS)
        return refuse_limit(reader, "the file passes", DOCUMENT_MAX_OBJECTS, "objects");
    if (tally->values > DOCUMENT_MAX_VALUES)
        return refuse_limit(reader, "one object passes", DOCUMENT_MAX_VALUES, "values");
    return tally->bytes <= DOCUMENT_MAX_OBJECT_BYTES ||
           refuse_limit(reader, "one object passes", DOCUMENT_MAX_OBJECT_BYTES >> 20, "MiB");
}

static void anchor_free(struct anchor *anchor)
{
    if (!anchor)
        return;
    cJSON_Delete(anchor->value);
    free(anchor->name);
    free(anchor);
}

static bool remember(struct reader *reader, const char *name, const cJSON *value)
{
    size_t bytes = 0;
    int height = measure(value, &bytes);
    if (!charge(reader, bytes))
        return false;
    anchor_free(map_remove(&reader->anchors, name));
    struct anchor *anchor = xmalloc(sizeof *anchor);
    *anchor = (struct anchor){ xstrdup(name), cJSON_Duplicate(value, true), bytes, height };
    map_put(&reader->anchors, anchor->name, anchor);
    return true;
}

static cJSON *read_alias(struct reader *reader, int depth)
{
    const struct anchor *anchor =
        map_get(&reader->anchors, (char *)reader->event.data.alias.anchor);
    if (!anchor)
        refuse(reader, "this alias needs an anchor that is complete above it");
    else if (depth + anchor->height > DOCUMENT_MAX_DEPTH)
        refuse_depth(reader);
    else if (charge(reader, anchor->bytes))
        return cJSON_Duplicate(anchor->value, true);
    return NULL;
}

/* Keeps a NUL as json.h does. */
static cJSON *create_string(const char *bytes, size_t len)
{
    if (!memchr(bytes, 0, len))
        return cJSON_CreateString(bytes);
    struct buf text = { 0 };
    for (size_t i = 0; i < len; i++)
        buf_add(&text, bytes[i] ? bytes + i : "\xc0\x80", bytes[i] ? 1 : 2);
    cJSON *string = cJSON_CreateString(buf_text(&text));
    buf_free(&text);
    return string;
}

static cJSON *read_binary(struct reader *reader, const char *text, size_t len)
{
    struct buf bytes = { 0 };
    cJSON *string = NULL;
    if (encoding_from_base64(&bytes, text, len))
        string = create_string(buf_text(&bytes), bytes.len);
    else
        refuse(reader, "this !!binary value is not base64");
    buf_free(&bytes);
    return string;
}

static cJSON *read_scalar(struct reader *reader)
{
    const yaml_event_t *event = &reader->event;
    const char *text = (char *)event->data.scalar.value, *tag = (char *)event->data.scalar.tag;
    size_t len = event->data.scalar.length;
    if (text_is(tag, "tag:yaml.org,2002:binary"))
        return read_binary(reader, text, len);
    bool typed = tag ? text_is(tag, YAML_INT_TAG) || text_is(tag, YAML_FLOAT_TAG) ||
                           text_is(tag, YAML_BOOL_TAG) || text_is(tag, YAML_NULL_TAG)
                     : event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    cJSON *value = typed ? yaml_resolve(text) : NULL;
    return value ? value : create_string(text, len);
}

static cJSON *read_node(struct reader *reader, int depth, enum place place);

static bool read_sequence(struct reader *reader, cJSON *array, int depth, enum place place)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!cJSON_AddItemToArray(
                array,
                read_node(reader, depth, place == ITEMS || place == LISTED ? LISTED : INSIDE)))
            return false;
    }
    return false;
}

static bool merge_mapping(struct reader *reader, cJSON *object, cJSON *from)
{
    if (!cJSON_IsObject(from))
        return refuse(reader, "<< takes a mapping or a list of mappings");
    while (from->child)
        cJSON_AddItemToArray(object, cJSON_DetachItemViaPointer(from, from->child));
    return true;
}

/*
 * The first mapping of a list wins, so it is added last. As in kubectl, though not in the YAML
 * standard, what is merged overrides the keys written above it.
 */
static bool merge(struct reader *reader, cJSON *object, cJSON *from)
{
    bool ok = cJSON_IsArray(from) || merge_mapping(reader, object, from);
    while (ok && from->child) {
        cJSON *last = cJSON_DetachItemViaPointer(from, from->child->prev);
        ok = merge_mapping(reader, object, last);
        cJSON_Delete(last);
    }
    cJSON_Delete(from);
    return ok;
}

/* The caller frees it. */
static char *read_key(struct reader *reader, int depth)
{
    cJSON *node = read_node(reader, depth, KEY);
    char *key = NULL;
    if (cJSON_IsObject(node) || cJSON_IsArray(node))
        refuse(reader, "a key must be text; is this an unfilled {{ template }}?");
    else if (node)
        key = cJSON_IsString(node) ? xstrdup(node->valuestring) : json_print(node);
    cJSON_Delete(node);
    return key;
}

static bool read_member(struct reader *reader, cJSON *object, int depth, enum place place)
{
    bool plain = reader->event.type == YAML_SCALAR_EVENT &&
                 reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    bool as_written = reader->source->as_written;
    size_t line = event_line(reader);
    char *key = plain && as_written ? xstrdup((char *)reader->event.data.scalar.value)
                                    : read_key(reader, depth);
    place = place == LISTED && text_is(key, "items") ? ITEMS : INSIDE;
    cJSON *value = key && advance(reader) ? read_node(reader, depth, place) : NULL;
    if (value && as_written)
        value->valueint = (int)line;
    bool merges = plain && !as_written && text_is(key, "<<");
    bool ok = value &&
              (merges ? merge(reader, object, value) : cJSON_AddItemToObject(object, key, value));
    free(key);
    return ok;
}

/* `kubectl get -o yaml >> file` writes no `---`, but each object begins with the same key. */
static bool starts_again(const struct reader *reader, const cJSON *object)
{
    if (reader->source->keep_lines || reader->event.type != YAML_SCALAR_EVENT || !object->child)
        return false;
    const char *key = (char *)reader->event.data.scalar.value;
    return text_is(key, object->child->string) &&
           (text_is(key, "apiVersion") || text_is(key, "kind")) && json_member(object, "kind") &&
           (json_member(object, "metadata") || json_member(object, "items"));
}

static void split_off(struct reader *reader, cJSON *object)
{
    cJSON *earlier = cJSON_CreateObject();
    earlier->child = object->child;
    object->child = NULL;
    yaml_drop_repeats(earlier);
    cJSON_AddItemToArray(reader->documents,
                         reader->source->packed ? yaml_pack(earlier, &reader->tally) : earlier);
}

static bool read_mapping(struct reader *reader, cJSON *object, int depth, enum place place)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            if (!reader->source->as_written)
                yaml_drop_repeats(object);
            return true;
        }
        if (depth == 1 && starts_again(reader, object))
            split_off(reader, object);
        if (!read_member(reader, object, depth, place))
            return false;
    }
    return false;
}

static cJSON *read_collection(struct reader *reader, int depth, enum place place)
{
    if (depth == DOCUMENT_MAX_DEPTH) {
        refuse_depth(reader);
        return NULL;
    }
    bool mapping = reader->event.type == YAML_MAPPING_START_EVENT;
    cJSON *node = mapping ? cJSON_CreateObject() : cJSON_CreateArray();
    if ((mapping ? read_mapping : read_sequence)(reader, node, depth + 1, place))
        return node;
    cJSON_Delete(node);
    return NULL;
}

static const char *event_anchor(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (char *)event->data.scalar.anchor;
    return (char *)(event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor
                                                            : event->data.sequence_start.anchor);
}

/* Reads the node that the current event begins. NULL means that the error is set. */
static cJSON *read_node(struct reader *reader, int depth, enum place place)
{
    if (!count(reader, place == KEY))
        return NULL;
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);
    size_t line = event_line(reader);
    char *anchor = xstrdup(event_anchor(&reader->event));
    /* Nothing in an anchor is packed, since a merge may need its members. */
    cJSON *node = reader->event.type == YAML_SCALAR_EVENT
                      ? read_scalar(reader)
                      : read_collection(reader, depth, anchor ? INSIDE : place);
    if (node && reader->source->keep_lines)
        node->valueint = (int)line;
    if (node && anchor && !remember(reader, anchor, node)) {
        cJSON_Delete(node);
        node = NULL;
    }
    free(anchor);
    return node && place == LISTED ? yaml_pack(node, &reader->tally) : node;
}

static bool read_stream(struct reader *reader)
{
    enum place place = reader->source->packed ? LISTED : INSIDE;
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        cJSON *document = advance(reader) ? read_node(reader, 0, place) : NULL;
        if (!document)
            return false;
        if (cJSON_IsNull(document))
            cJSON_Delete(document);
        else
            cJSON_AddItemToArray(reader->documents, document);
    }
    return false;
}

bool yaml_read(const struct yaml_source *source, cJSON *documents, struct error *err)
{
    struct reader reader = {
        .source = source,
        .first_line = yaml_line_at(source, source->start),
        .tally = source->tally,
        .documents = documents,
        .err = err,
    };
    if (!yaml_parser_initialize(&reader.parser))
        mem_give_up();
    yaml_parser_set_encoding(&reader.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reader.parser, (const yaml_char_t *)source->text + source->start,
                                 source->len - source->start);
    bool ok = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    size_t cursor = 0;
    for (struct anchor *anchor; (anchor = map_next(&reader.anchors, &cursor));)
        anchor_free(anchor);
    map_free(&reader.anchors);
    return ok;
}
