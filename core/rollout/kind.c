#include "core/rollout/kind.h"

#include <string.h>
#include <strings.h>

#include "core/base/text.h"
#include "core/kube/selector.h"

static const struct kind *const *installed;

void kinds_install(const struct kind *const *kinds)
{
    installed = kinds;
    KIND_EACH (kind)
        catalog_add_resource(kind->resource);
    for (const struct resource *const *shared = shared_resources; *shared; shared++)
        catalog_add_resource(*shared);
    KIND_EACH (kind)
        if (kind->controller)
            catalog_add_controller(kind->controller);
}

const struct kind *const *kinds_installed(void)
{
    return installed;
}

static bool spelt(const char *text, size_t len, const char *word, size_t word_len)
{
    return len == word_len && !strncasecmp(text, word, len);
}

/* What follows the name: nothing, GROUP, or VERSION.GROUP. */
static bool in_group(const char *suffix, const char *api_version)
{
    const char *slash = strchr(api_version, '/'), *version = slash ? slash + 1 : api_version;
    size_t group_len = slash ? (size_t)(slash - api_version) : 0, version_len = strlen(version);
    if (!*suffix++)
        return true;
    if (!strncasecmp(suffix, version, version_len) &&
        (suffix[version_len] == '.' || (!suffix[version_len] && !slash)))
        suffix += version_len + (suffix[version_len] == '.');
    return spelt(suffix, strlen(suffix), api_version, group_len);
}

const struct kind *kind_named(const char *spelling)
{
    size_t len = strcspn(spelling, ".");
    KIND_EACH (kind) {
        const struct resource *resource = kind->resource;
        const char *names[] = { kind->name, kind->short_name, resource->plural };
        for (size_t i = 0; i < COUNT(names); i++)
            if (spelt(spelling, len, names[i], strlen(names[i])) &&
                in_group(spelling + len, resource->api_version))
                return kind;
    }
    return NULL;
}

const struct kind *kind_of(const struct resource *resource)
{
    KIND_EACH (kind)
        if (kind->resource == resource)
            return kind;
    return NULL;
}

bool kind_is_workload(const struct store *store, const struct object *object)
{
    if (!kind_of(object->resource))
        return false;
    const struct object *parent = store_parent(store, object);
    if (parent)
        return !kind_of(parent->resource) || kind_of(parent->resource)->history != object->resource;
    /* Its owner may simply not have arrived yet. */
    KIND_EACH (kind)
        if (object->owner_uid && kind->history == object->resource &&
            store_sync(store, kind->resource) == SYNC_LOADING &&
            !store_loaded(store, kind->resource))
            return false;
    return true;
}

const char *kind_selector(struct arena *arena, const struct object *workload,
                          const struct resource *resource)
{
    const struct kind *kind = kind_of(workload->resource);
    if (kind->selector)
        return kind->selector(arena, workload, resource);
    if (resource != RES_PODS && resource != kind->history)
        return NULL;
    return selector_text(arena, json_get(json_read(arena, workload->json), "spec.selector"));
}

const char *action_name(enum action action)
{
    static const char *const names[ACTION_COUNT] = { "pause",   "resume",  "abort",     "rollback",
                                                     "scale",   "restart", "set-image", "retry",
                                                     "promote", "hold" };
    return names[action];
}

bool kind_supports(const struct kind *kind, enum action action, struct error *err)
{
    static const char *const usually[ACTION_COUNT] = {
        [ACTION_RETRY] = "only Argo Rollouts and DeploymentConfigs stop and wait to be retried",
        [ACTION_PROMOTE] = "only Argo Rollouts have steps to promote",
        [ACTION_HOLD] = "only Argo Rollouts keep old pods for a delay",
    };
    return kind->plan[action] ||
           error_set(err, ERR_FAILED, "a %s has no %s: %s", kind->name, action_name(action),
                     text_or(kind->lacks[action],
                             text_or(usually[action], "its controller offers none")));
}
