#include "core/kube/config_use.h"

#include "core/base/text.h"

const struct resource resource_config_maps = { "configmaps", "configmaps", "ConfigMap",
                                               .api_version = "v1" };
const struct resource resource_secrets = { "secrets", "secrets", "Secret", .api_version = "v1" };

/* env, envFrom, volumes and projected volumes all name their source under one of these keys. */
static void find_uses(struct arena *arena, struct config_uses *uses, const cJSON *node)
{
    JSON_EACH (child, node) {
        const char *name = text_or(json_string(child, "name"), json_string(child, "secretName"));
        bool secret = text_is(child->string, "secret") || text_is(child->string, "secretRef") ||
                      text_is(child->string, "secretKeyRef");
        if (!name || (!secret && !text_starts(child->string, "configMap"))) {
            find_uses(arena, uses, child);
            continue;
        }
        struct config_use use = { name, json_string(child, "key"), secret,
                                  json_true(child, "optional") };
        *ARENA_PUSH(arena, uses->items, uses->count) = use;
        JSON_EACH (item, json_get(child, "items")) {
            use.key = json_string(item, "key");
            *ARENA_PUSH(arena, uses->items, uses->count) = use;
        }
    }
}

struct config_uses config_uses_of(struct arena *arena, const cJSON *template)
{
    struct config_uses uses = { 0 };
    find_uses(arena, &uses, json_get(template, "spec"));
    /* Without one, the kubelet still tries to pull. */
    JSON_EACH (secret, json_get(template, "spec.imagePullSecrets"))
        if (json_string(secret, "name"))
            *ARENA_PUSH(arena, uses.items, uses.count) =
                (struct config_use){ json_string(secret, "name"), .secret = true,
                                     .optional = true };
    return uses;
}
