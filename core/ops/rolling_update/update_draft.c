/* The new controller of a rolling update, from the old one and an image, or from a file. */
#include <stdlib.h>

#include "core/base/map.h"
#include "core/base/text.h"
#include "core/ops/rolling_update/update_parts.h"

#define LABELS "spec.template.metadata.labels"
#define CONTAINERS "spec.template.spec.containers"

const char *update_name(const cJSON *object)
{
    return text_or(json_string(object, "metadata.name"), "");
}

static cJSON *find_container(struct round *round, const cJSON *controller)
{
    const cJSON *containers = json_get(controller, CONTAINERS);
    const char *name = round->request->container;
    cJSON *found = name ? json_find(containers, "name", name) : json_first(containers);
    if (found && (name || !found->next))
        return found;
    struct buf names = { 0 };
    JSON_EACH (container, containers) {
        buf_separate(&names, ", ");
        buf_puts(&names, text_or(json_string(container, "name"), ""));
    }
    error_set(&round->outcome, ERR_USAGE, "rc/%s has %s%s; give --container with one of: %s",
              update_name(controller), name ? "no container " : "several containers",
              text_or(name, ""), buf_text(&names));
    buf_free(&names);
    return NULL;
}

/* Without the key's own label, so that it is the same before and after the key is added. */
static const char *hash_template(struct round *round, const cJSON *controller, const char *salt)
{
    cJSON *template = cJSON_Duplicate(json_get(controller, "spec.template"), true);
    cJSON_Delete(json_detach(json_get(template, "metadata.labels"), round->request->key));
    json_sort(template);
    uint64_t hash =
        map_hash(arena_printf(&round->arena, "%s%s", salt, json_print_in(&round->arena, template)));
    cJSON_Delete(template);
    return arena_printf(&round->arena, "%010llx", (unsigned long long)(hash % 0xFFFFFFFFA9ULL));
}

/* Only what a person would have written, whether the source is live or was saved from a cluster. */
static cJSON *copy_controller(const struct round *round, const cJSON *source)
{
    static const char *const copied[] = { "metadata.name", "metadata.labels",
                                          "metadata.annotations", "spec" };
    cJSON *copy = cJSON_CreateObject();
    json_set(copy, "apiVersion", cJSON_CreateString("v1"));
    json_set(copy, "kind", cJSON_CreateString("ReplicationController"));
    for (size_t i = 0; i < COUNT(copied); i++)
        if (json_get(source, copied[i]))
            json_set(copy, copied[i], cJSON_Duplicate(json_get(source, copied[i]), true));
    json_set(copy, "metadata.namespace", cJSON_CreateString(round->request->namespace));
    if (!cJSON_IsObject(json_get(copy, "metadata.annotations")))
        json_set(copy, "metadata.annotations", cJSON_CreateObject());
    for (const char *const *mark = update_marks; *mark; mark++)
        cJSON_Delete(json_detach(json_get(copy, "metadata.annotations"), *mark));
    if (!json_first(json_get(copy, "spec.selector")))
        json_set(copy, "spec.selector", cJSON_Duplicate(json_get(copy, LABELS), true));
    return copy;
}

static bool set_image(struct round *round, cJSON *draft)
{
    const struct update_request *request = round->request;
    cJSON *container = find_container(round, draft);
    if (!container)
        return false;
    if (text_is(json_string(container, "image"), request->image) && !request->pull_policy)
        return error_set(
            &round->outcome, ERR_NONE,
            "rc/%s already has the image %s. To replace its pods anyway, add --image-pull-policy",
            request->name, request->image);
    json_set(container, "image", cJSON_CreateString(request->image));
    if (request->pull_policy)
        json_set(container, "imagePullPolicy", cJSON_CreateString(request->pull_policy));
    return true;
}

static void set_hash(struct round *round, cJSON *draft)
{
    const struct update_request *request = round->request;
    struct arena *arena = &round->arena;
    const char *before =
        cJSON_GetStringValue(json_member(json_get(round->old, LABELS), request->key));
    if (!json_member(json_get(round->old, "spec.selector"), request->key))
        round->old_key_value =
            before ? before : arena_printf(arena, "%s-orig", hash_template(round, round->old, ""));
    const char *hash = hash_template(round, draft, "");
    if (text_is(hash, before))
        hash = hash_template(round, draft, before);
    json_set_member(json_get(draft, "spec.selector"), request->key, cJSON_CreateString(hash));
    json_set_member(json_get(draft, LABELS), request->key, cJSON_CreateString(hash));
    json_set(draft, "metadata.name",
             cJSON_CreateString(
                 text_or(request->new_name, arena_printf(arena, "%s-%s", request->name, hash))));
}

static bool selectors_part(struct round *round, const cJSON *draft)
{
    JSON_EACH (label, json_get(round->old, "spec.selector")) {
        const cJSON *other = json_member(json_get(draft, "spec.selector"), label->string);
        if (other && !json_equal(label, other))
            return true;
    }
    return error_set(&round->outcome, ERR_USAGE,
                     "the selectors of %s and %s must share a key, and give it different values",
                     update_name(draft), update_name(round->old));
}

bool update_draft(struct round *round)
{
    const struct update_request *request = round->request;
    struct arena *arena = &round->arena;
    if (!cJSON_IsObject(json_get(round->old, LABELS)))
        return error_set(&round->outcome, ERR_FAILED, "rc/%s has no pod template", request->name);
    cJSON *draft =
        copy_controller(round, request->image ? round->old : json_read(arena, request->manifest));
    bool ok = request->image ? set_image(round, draft) : selectors_part(round, draft);
    if (ok && request->image)
        set_hash(round, draft);
    round->desired = json_count(draft, "spec.replicas", json_count(round->old, "spec.replicas", 1));
    cJSON *annotations = json_get(draft, "metadata.annotations");
    json_set_member(annotations, MARK_DESIRED,
                    cJSON_CreateString(arena_printf(arena, "%d", round->desired)));
    json_set_member(
        annotations, MARK_SOURCE,
        cJSON_CreateString(arena_printf(arena, "%s:%s", request->name,
                                        text_or(json_string(round->old, "metadata.uid"), ""))));
    json_set(draft, "spec.replicas", cJSON_CreateNumber(0));
    round->draft = json_read(arena, json_print_in(arena, draft));
    cJSON_Delete(draft);
    return ok;
}

static bool other_release(struct round *round, const cJSON *next, const cJSON *container)
{
    return error_set(&round->outcome, ERR_FAILED,
                     "an update of rc/%s to %s is under way; finish it, or reverse it with "
                     "--rollback",
                     round->request->name,
                     text_or(json_string(container, "image"), update_name(next)));
}

bool update_matches(struct round *round)
{
    const struct update_request *request = round->request;
    const cJSON *next = round->next ? round->next : round->old;
    if (request->image) {
        const cJSON *container = find_container(round, next);
        return container && (text_is(json_string(container, "image"), request->image) ||
                             other_release(round, next, container));
    }
    JSON_EACH (wanted, json_get(json_read(&round->arena, request->manifest), CONTAINERS)) {
        const cJSON *container =
            json_find(json_get(next, CONTAINERS), "name", json_string(wanted, "name"));
        if (!text_is(json_string(container, "image"), json_string(wanted, "image")))
            return other_release(round, next, container);
    }
    return true;
}
