#include "core/store/log_tail.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"

enum { LINE_BYTES = 400 };

struct log_tail log_tail_get(struct arena *arena, const struct store *store,
                             const struct object *pod, const char *container)
{
    for (const struct object *child = store_children(store, pod->uid); child;
         child = child->next_sibling) {
        if (child->resource == RES_LOG_TAILS && text_is(child->name, container)) {
            const cJSON *json = json_read(arena, child->json);
            return (struct log_tail){ text_or(json_string(json, "line"), ""),
                                      json_count(json, "restarts", 0) };
        }
    }
    return (struct log_tail){ 0 };
}

static void put_last_line(struct buf *out, const char *log)
{
    size_t end = strlen(log);
    while (end && strchr(" \t\r\n", log[end - 1]))
        end--;
    size_t start = end;
    while (start && log[start - 1] != '\n')
        start--;
    char *line = xstrndup(log + start, MIN(end - start, (size_t)LINE_BYTES));
    text_clean(out, line);
    free(line);
}

void log_tail_put(struct store *store, const struct object *pod, const char *container,
                  const char *log)
{
    struct buf line = { 0 }, item = { 0 };
    char *uid = xasprintf("%s/%s", pod->uid, container);
    put_last_line(&line, log);
    buf_puts(&item, "{\"metadata\":{\"name\":");
    json_write_string(&item, container);
    buf_puts(&item, ",\"uid\":");
    json_write_string(&item, uid);
    buf_puts(&item, ",\"ownerReferences\":[{\"controller\":true,\"uid\":");
    json_write_string(&item, pod->uid);
    buf_printf(&item, "}]},\"restarts\":%d,\"line\":", pod->pod->restarts);
    json_write_string(&item, buf_text(&line));
    buf_putc(&item, '}');
    store_put(store, RES_LOG_TAILS, item.data, item.len, &(struct error){ 0 });
    free(uid);
    buf_free(&line);
    buf_free(&item);
}
