/* An earlier template meets the ConfigMaps and Secrets of today. */
#include "core/base/text.h"
#include "core/ops/action/planner.h"
#include "core/release/delivery.h"

enum { MOST_CONFIG_MAPS_READ = 12 };

static const struct resource config_maps = { .plural = "configmaps", .api_version = "v1" };

struct use {
    const char *name, *key; /* `key` is NULL for all of them */
    bool secret, optional;
};

struct uses {
    struct use *items;
    size_t count;
};

/* env, envFrom, volumes and projected volumes all name their source under one of these keys. */
static void find_uses(struct arena *arena, struct uses *uses, const cJSON *node)
{
    JSON_EACH (child, node) {
        const char *name = text_or(json_string(child, "name"), json_string(child, "secretName"));
        bool secret = text_is(child->string, "secret") || text_is(child->string, "secretRef") ||
                      text_is(child->string, "secretKeyRef");
        if (!name || (!secret && !text_starts(child->string, "configMap"))) {
            find_uses(arena, uses, child);
            continue;
        }
        struct use use = { name, json_string(child, "key"), secret, json_true(child, "optional") };
        *ARENA_PUSH(arena, uses->items, uses->count) = use;
        JSON_EACH (item, json_get(child, "items")) {
            use.key = json_string(item, "key");
            *ARENA_PUSH(arena, uses->items, uses->count) = use;
        }
    }
}

static bool among(const struct use *use, const struct use *others, size_t count)
{
    while (count &&
           !(others[count - 1].secret == use->secret && text_is(others[count - 1].name, use->name)))
        count--;
    return count;
}

/* A manager's time is that of its latest change to any field, so this can be too late. */
static millis data_written_at(const cJSON *config_map)
{
    millis latest = 0;
    JSON_EACH (entry, json_get(config_map, "metadata.managedFields"))
        if (json_get(entry, "fieldsV1.f:data") || json_get(entry, "fieldsV1.f:binaryData"))
            latest = MAX(latest, json_time(entry, "time"));
    return latest;
}

/* True if it warned that the ConfigMap has changed. */
static bool check_config_map(struct planner *planner, const struct use *use, bool first,
                             millis released)
{
    const struct fetched *found = fetcher_get(
        planner->advice,
        resource_path(planner->arena, &config_maps, planner->view->namespace, use->name), NULL);
    const cJSON *object = found ? found->object : NULL;
    if (found && found->absent && first && !use->optional)
        planner_warn(planner,
                     "The old revision needs the ConfigMap %s, which no longer exists. No new pod "
                     "can start without it.",
                     use->name);
    if (object && use->key && !use->optional && !json_member(json_get(object, "data"), use->key) &&
        !json_member(json_get(object, "binaryData"), use->key))
        planner_warn(planner,
                     "The old revision needs the key %s, which the ConfigMap %s no longer has. No "
                     "new pod can start without it.",
                     use->key, use->name);
    millis written = data_written_at(object);
    if (!first || !released || written < released - DELIVERY_LAG ||
        written <= planner->returns_to->created)
        return false;
    planner_warn(planner,
                 "The ConfigMap %s was changed at %s UTC, and is not restored. Old code will start "
                 "with its new values. After you restore it, restart the pods.",
                 use->name, chrono_clock(written).text);
    return true;
}

/* Charts put a checksum of their config in the template, so that a change replaces the pods. */
static void check_checksums(struct planner *planner, const cJSON *old, const cJSON *now)
{
    JSON_EACH (note, json_get(old, "metadata.annotations")) {
        const char *current = json_annotation(now, note->string);
        if (!text_contains(note->string, "checksum") || !current ||
            text_is(current, note->valuestring))
            continue;
        planner_warn(
            planner,
            "A ConfigMap or Secret changed with the release (%s), and is not restored. Old "
            "code will start with its new values. After you restore it, restart the pods.",
            note->string);
        return;
    }
}

void plan_warn_of_config(struct planner *planner, millis released)
{
    const struct rollout_view *view = planner->view;
    struct arena *arena = planner->arena;
    if (!view->template || !planner->returns_to->template)
        return;
    const cJSON *old = json_read(arena, template_json(arena, planner->returns_to->template));
    const cJSON *now = json_read(arena, template_json(arena, view->template));
    struct uses needed = { 0 }, kept = { 0 };
    find_uses(arena, &needed, json_get(old, "spec"));
    find_uses(arena, &kept, json_get(now, "spec"));
    bool changed = false;
    int names = 0;
    for (size_t i = 0; i < needed.count && names <= MOST_CONFIG_MAPS_READ; i++) {
        const struct use *use = &needed.items[i];
        bool first = !among(use, needed.items, i);
        names += first && !use->secret;
        if (!use->secret && names <= MOST_CONFIG_MAPS_READ)
            changed |= check_config_map(planner, use, first, released);
        /* Even a Secret's metadata can hold its data, so none is read. */
        else if (use->secret && first && !use->optional && !among(use, kept.items, kept.count))
            planner_warn(planner,
                         "The old revision needs the Secret %s, and the new one does not. If the "
                         "release deleted it, no new pod can start.",
                         use->name);
    }
    if (!changed)
        check_checksums(planner, old, now);
}
