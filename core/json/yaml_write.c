/* Writes YAML through libyaml, which leaves it to us to quote what would read as another type. */
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/json/yaml_read.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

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

static int on_output(void *out, unsigned char *bytes, size_t len)
{
    buf_add(out, bytes, len);
    return 1;
}

/* False if the text is not UTF-8. */
static bool emit_scalar(yaml_emitter_t *emitter, const char *tag, const struct buf *text,
                        bool plain)
{
    yaml_event_t event;
    return yaml_scalar_event_initialize(
               &event, NULL, (yaml_char_t *)tag, (yaml_char_t *)buf_text(text), (int)text->len,
               !tag, !tag, plain ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE) &&
           yaml_emitter_emit(emitter, &event);
}

static void emit_string(yaml_emitter_t *emitter, const char *text)
{
    struct buf bytes = { 0 }, coded = { 0 };
    /* json.h keeps a NUL as C0 80. */
    for (const char *at = text; *at; at++) {
        bool nul = text_starts(at, "\xc0\x80");
        buf_putc(&bytes, nul ? '\0' : *at);
        at += nul;
    }
    if (!emit_scalar(emitter, NULL, &bytes, can_be_plain(text))) {
        encoding_put_base64(&coded, bytes.data, bytes.len);
        emit_scalar(emitter, "tag:yaml.org,2002:binary", &coded, false);
    }
    buf_free(&bytes);
    buf_free(&coded);
}

static void emit_node(yaml_emitter_t *emitter, const cJSON *node)
{
    yaml_event_t event;
    if (node && cJSON_IsString(node)) {
        emit_string(emitter, node->valuestring);
    } else if (cJSON_IsArray(node)) {
        yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE);
        yaml_emitter_emit(emitter, &event);
        JSON_EACH (item, node)
            emit_node(emitter, item);
        yaml_sequence_end_event_initialize(&event);
        yaml_emitter_emit(emitter, &event);
    } else if (cJSON_IsObject(node)) {
        yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE);
        yaml_emitter_emit(emitter, &event);
        JSON_EACH (member, node) {
            emit_string(emitter, member->string);
            emit_node(emitter, member);
        }
        yaml_mapping_end_event_initialize(&event);
        yaml_emitter_emit(emitter, &event);
    } else {
        struct buf text = { 0 };
        json_write(&text, node);
        emit_scalar(emitter, NULL, &text, true);
        buf_free(&text);
    }
}

void document_write_yaml(struct buf *out, const cJSON *node)
{
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter))
        mem_give_up();
    yaml_emitter_set_output(&emitter, on_output, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING);
    yaml_emitter_emit(&emitter, &event);
    yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1);
    yaml_emitter_emit(&emitter, &event);
    emit_node(&emitter, node);
    yaml_document_end_event_initialize(&event, 1);
    yaml_emitter_emit(&emitter, &event); /* which flushes */
    yaml_emitter_delete(&emitter);
}
