#include "core/store/snapshot.h"

#include <string.h>
#include <strings.h>

#include "core/base/text.h"

struct loader {
    struct store *store;
    struct arena names;
    struct buf text;
    millis latest;
    size_t objects;
    struct error *err;
};

/* Only moments that had passed when the file was saved: no deadline, and no end of a grace period.
 */
static void note_times(struct loader *loader, const cJSON *node)
{
    static const char *const past[] = { "creationTimestamp",
                                        "lastTransitionTime",
                                        "lastUpdateTime",
                                        "startedAt",
                                        "finishedAt",
                                        "startTime",
                                        "lastTimestamp",
                                        "lastObservedTime",
                                        "eventTime",
                                        "lastHeartbeatTime",
                                        "time" };
    JSON_EACH (child, node) {
        note_times(loader, child);
        for (size_t i = 0; cJSON_IsString(child) && i < COUNT(past); i++)
            if (text_is(child->string, past[i]))
                loader->latest = MAX(loader->latest, chrono_parse_time(child->valuestring));
    }
}

/* Other kinds are passed over, so a damaged "Deployment" would vanish without a word. */
static bool is_misspelt(const char *kind)
{
    RESOURCE_EACH (id)
        if (id->kind && !text_is(id->kind, kind) && !strcasecmp(id->kind, kind))
            return true;
    return kind[strspn(kind, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-")];
}

static bool load_object(struct loader *loader, const cJSON *object, const char *kind,
                        const char *api_version)
{
    loader->objects++;
    if (!kind || !json_string(object, "metadata.name"))
        return error_set(loader->err, ERR_USAGE,
                         "item %zu is not a Kubernetes object: it has no %s", loader->objects,
                         kind ? "metadata.name" : "kind");
    if (is_misspelt(kind))
        return error_set(loader->err, ERR_USAGE, "item %zu has the kind \"%s\", which is misspelt",
                         loader->objects, kind);
    const struct resource *resource = resource_of(api_version, kind, json_string(object, "type"));
    if (!resource)
        return true;
    note_times(loader, object);
    buf_truncate(&loader->text, 0);
    json_write(&loader->text, object);
    store_set_loaded(loader->store, resource);
    return store_put(loader->store, resource, loader->text.data, loader->text.len, loader->err);
}

/* The items of a typed list, as the API gives it, have no kind of their own. */
static bool load_node(struct loader *loader, const cJSON *node, const char *kind,
                      const char *api_version)
{
    kind = text_or(json_string(node, "kind"), kind);
    api_version = text_or(json_string(node, "apiVersion"), api_version);
    const cJSON *items = cJSON_IsArray(node) ? node : json_get(node, "items");
    bool typed = text_ends(kind, "List");
    if (!cJSON_IsArray(items) && !typed)
        return load_object(loader, node, kind, api_version);
    if (typed && !cJSON_GetObjectItemCaseSensitive(node, "items"))
        return error_set(loader->err, ERR_USAGE, "the %s has no items; the file may be cut short",
                         kind);
    kind = typed ? text_or(arena_strndup(&loader->names, kind, strlen(kind) - 4), NULL) : NULL;
    JSON_EACH (item, items)
        if (!load_node(loader, item, kind, kind ? api_version : NULL))
            return false;
    return true;
}

bool snapshot_load(struct store *store, const char *name, const cJSON *documents, millis *latest,
                   struct error *err)
{
    struct loader loader = { .store = store, .err = err };
    store_set_partial(store);
    bool ok = json_first(documents) ? load_node(&loader, documents, NULL, NULL)
                                    : error_set(err, ERR_USAGE, "the file is empty");
    RESOURCE_EACH (id) {
        if (store_loaded(store, id))
            store_set_sync(store, id, SYNC_LIVE, NULL);
        else
            store_set_sync(store, id, SYNC_ABSENT, "they are not in the file");
    }
    *latest = loader.latest;
    arena_free(&loader.names);
    buf_free(&loader.text);
    if (!ok)
        err->code = ERR_USAGE;
    return ok || error_wrap(err, "%s", name);
}
