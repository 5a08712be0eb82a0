/* An earlier template meets the ConfigMaps and Secrets of today. */
#include "core/base/text.h"
#include "core/kube/config_use.h"
#include "core/ops/action/planner.h"
#include "core/release/delivery.h"

enum { MOST_CONFIG_MAPS_READ = 12 };

static bool among(const struct config_use *use, const struct config_use *others, size_t count)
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
static bool check_config_map(struct planner *planner, const struct config_use *use, bool first,
                             millis released)
{
    const struct fetched *found = fetcher_get(
        planner->advice,
        resource_path(planner->arena, &resource_config_maps, planner->view->namespace, use->name),
        NULL);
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
    struct config_uses needed = config_uses_of(arena, old), kept = config_uses_of(arena, now);
    bool changed = false;
    int names = 0;
    for (size_t i = 0; i < needed.count && names <= MOST_CONFIG_MAPS_READ; i++) {
        const struct config_use *use = &needed.items[i];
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
