#include "tests/support/fixture.h"

#include <stdlib.h>
#include <string.h>

#include "api/sys/file.h"
#include "core/base/text.h"
#include "core/store/snapshot.h"

cJSON *fixture_json(const char *text)
{
    char *copy = xstrdup(text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    cJSON *json = json_parse(copy, strlen(copy));
    free(copy);
    if (!json)
        fail_msg("not JSON: %s", text);
    return json;
}

cJSON *fixture_load(const char *name)
{
    struct buf text = { 0 };
    struct error err;
    char *path = xasprintf("tests/fixtures/%s.json", name);
    if (!file_read(path, 1 << 20, &text, &err))
        fail_msg("%s", err.message);
    cJSON *list = json_parse(text.data, text.len), *items = json_detach(list, "items");
    cJSON_Delete(list);
    buf_free(&text);
    free(path);
    assert_non_null(items);
    return items;
}

cJSON *fixture_item(const cJSON *items, const char *kind, int index)
{
    JSON_EACH (item, items)
        if (text_is(json_string(item, "kind"), kind) && !index--)
            return item;
    fail_msg("too few of kind %s", kind);
    return NULL;
}

void fixture_set(cJSON *item, const char *path, const char *value)
{
    json_set(item, path, fixture_json(value));
}

millis fixture_time(const cJSON *items)
{
    struct store *store = store_new();
    millis latest = 0;
    assert_true(snapshot_load(store, "fixture", items, &latest, &(struct error){ 0 }));
    store_free(store);
    return latest;
}

char *fixture_list(const cJSON *items, const struct resource *resource)
{
    struct buf list = { 0 };
    JSON_EACH (item, items) {
        if (resource_of(json_string(item, "apiVersion"), json_string(item, "kind"),
                        json_string(item, "type")) == resource) {
            buf_separate(&list, ",");
            json_write(&list, item);
        }
    }
    char *text = xasprintf("{\"items\":[%s]}", buf_text(&list));
    buf_free(&list);
    return text;
}

void fixture_fill_one(struct store *store, const cJSON *items, const struct resource *resource)
{
    struct error err;
    char *list = fixture_list(items, resource);
    if (!store_load(store, resource, list, strlen(list), &err))
        fail_msg("%s", err.message);
    free(list);
}

void fixture_fill(struct store *store, const cJSON *items)
{
    RESOURCE_EACH (resource)
        fixture_fill_one(store, items, resource);
}
