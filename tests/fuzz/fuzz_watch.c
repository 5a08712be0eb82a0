/* However a watch is cut into chunks, its lines are the same, and say what cJSON reads in them. */
#include <string.h>

#include "core/json/framing.h"
#include "tests/fuzz/reference.h"

static void check_event(struct span line)
{
    static const struct {
        const char *word;
        enum watch_type type;
    } types[] = {
        { "ADDED", WATCH_PUT },         { "MODIFIED", WATCH_PUT }, { "DELETED", WATCH_DELETE },
        { "BOOKMARK", WATCH_BOOKMARK }, { "ERROR", WATCH_ERROR },
    };
    struct watch_event event;
    struct error err;
    bool ok = watch_event_parse(line, &event, &err);
    /* Only a \u escape can give a key, or a type, a second spelling. */
    char *text = xstrndup(line.at, line.len);
    cJSON *tree = strstr(text, "\\u") ? NULL : reference_parse(line);
    const cJSON *object = cJSON_GetObjectItemCaseSensitive(tree, "object");
    size_t i = 0;
    while (i < COUNT(types) && !text_is(json_string(tree, "type"), types[i].word))
        i++;
    REQUIRE(!tree || ok == (object && i < COUNT(types)));
    if (tree && ok) {
        cJSON *scanned = json_parse(event.object.at, event.object.len);
        const char *version = json_string(object, "metadata.resourceVersion");
        REQUIRE(event.type == types[i].type && reference_same(scanned, object));
        REQUIRE(!version == !event.version.at);
        if (version && !memchr(event.version.at, '\\', event.version.len))
            REQUIRE(strlen(version) == event.version.len &&
                    !memcmp(version, event.version.at, event.version.len));
        cJSON_Delete(scanned);
    }
    cJSON_Delete(tree);
    free(text);
}

static bool collect(void *user, struct span line, struct error *err)
{
    (void)err;
    REQUIRE(line.len && !memchr(line.at, '\n', line.len));
    check_event(line);
    buf_add(user, line.at, line.len);
    buf_putc(user, '\n');
    return true;
}

static struct buf read_lines(const uint8_t *data, size_t size, size_t step)
{
    struct buf lines = { 0 }, pending = { 0 };
    struct error err;
    for (size_t at = 0; at < size; at += step) {
        struct span chunk = { (const char *)data + at, MIN(step, size - at) };
        REQUIRE(lines_feed(&pending, chunk, collect, &lines, &err));
    }
    buf_free(&pending);
    return lines;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf whole = read_lines(data, size, size), chunked = read_lines(data, size, 1 + size % 9);
    REQUIRE(whole.len == chunked.len && !memcmp(buf_text(&whole), buf_text(&chunked), whole.len));
    buf_free(&whole);
    buf_free(&chunked);
    return 0;
}
