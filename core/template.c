#include "core/template.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"

static void drop_if_empty(cJSON *object, const char *key)
{
    if (!json_first(json_member(object, key)))
        json_detach(object, key);
}

void template_normalise(cJSON *tree)
{
    cJSON *metadata = json_member(tree, "metadata"), *labels = json_member(metadata, "labels");
    json_detach(tree, "$patch");
    json_detach(metadata, "creationTimestamp");
    json_detach(labels, "pod-template-hash");
    json_detach(labels, "rollouts-pod-template-hash");
    drop_if_empty(metadata, "labels");
    drop_if_empty(metadata, "annotations");
    json_sort(tree);
}

static void strip_anti_affinity(cJSON *spec)
{
    cJSON *affinity = json_member(spec, "affinity"),
          *anti = json_member(affinity, "podAntiAffinity");
    for (cJSON *terms = json_first(anti), *next; terms; terms = next) {
        next = terms->next;
        JSON_EACH (term, terms) {
            const cJSON *rule = json_get(term, "podAffinityTerm");
            if (json_find(json_get(rule ? rule : term, "labelSelector.matchExpressions"), "key",
                          "rollouts-pod-template-hash")) {
                cJSON_DetachItemViaPointer(terms, term);
                break;
            }
        }
        if (!terms->child)
            cJSON_DetachItemViaPointer(anti, terms);
    }
    drop_if_empty(affinity, "podAntiAffinity");
    drop_if_empty(spec, "affinity");
}

void template_strip_injected(cJSON *tree, const cJSON *owner)
{
    cJSON *metadata = json_member(tree, "metadata");
    if (json_annotation(owner, "openshift.io/deployment-config.latest-version")) {
        cJSON *labels = json_member(metadata, "labels"),
              *notes = json_member(metadata, "annotations");
        json_detach(labels, "deployment");
        json_detach(labels, "deploymentconfig");
        json_detach(notes, "openshift.io/deployment-config.latest-version");
        json_detach(notes, "openshift.io/deployment-config.name");
        json_detach(notes, "openshift.io/deployment.name");
    }
    if (!json_annotation(owner, "rollout.argoproj.io/revision") ||
        !json_label(owner, "rollouts-pod-template-hash"))
        return;
    const char *text =
        text_or(json_annotation(owner, "rollout.argoproj.io/ephemeral-metadata"), "");
    cJSON *injected = json_parse(text, strlen(text));
    JSON_EACH (group, cJSON_IsObject(injected) ? injected : NULL)
        JSON_EACH (item, cJSON_IsObject(group) ? group : NULL)
            json_detach(json_member(metadata, group->string), item->string);
    cJSON_Delete(injected);
    strip_anti_affinity(json_member(tree, "spec"));
}

static const char *append(char **end, const char *text)
{
    char *start = *end;
    *end = stpcpy(start, text) + 1;
    return start;
}

static struct pod_template *template_new(const cJSON *tree, const struct buf *json)
{
    const cJSON *groups[] = { json_get(tree, "spec.containers"),
                              json_get(tree, "spec.initContainers") };
    size_t count = 0, bytes = json->len + 1;
    for (size_t i = 0; i < COUNT(groups); i++) {
        JSON_EACH (container, groups[i]) {
            count++;
            bytes += strlen(text_or(json_string(container, "name"), "")) +
                     strlen(text_or(json_string(container, "image"), "")) + 2;
        }
    }
    struct pod_template *made = xmalloc(sizeof *made + 2 * count * sizeof(char *) + bytes);
    const char **lists = (const char **)(made + 1);
    char *end = (char *)(lists + 2 * count);
    *made = (struct pod_template){ append(&end, buf_text(json)), lists, lists + count, 0, 0, 0 };
    for (size_t i = 0; i < COUNT(groups); i++) {
        JSON_EACH (container, groups[i]) {
            unsigned at = made->container_count++;
            made->containers[at] = append(&end, text_or(json_string(container, "name"), ""));
            made->images[at] = append(&end, text_or(json_string(container, "image"), ""));
            made->init_count += i == 1;
        }
    }
    return made;
}

const struct pod_template *template_intern(struct template_pool *pool, cJSON *tree)
{
    struct buf json = { 0 };
    buf_reserve(&json, 2048);
    template_normalise(tree);
    json_write(&json, tree);
    struct pod_template *found = map_get(&pool->by_json, buf_text(&json));
    if (!found) {
        found = template_new(tree, &json);
        map_put(&pool->by_json, found->json, found);
    }
    found->references++;
    buf_free(&json);
    return found;
}

void template_release(struct template_pool *pool, const struct pod_template *template)
{
    struct pod_template *owned = (struct pod_template *)template;
    if (owned && !--owned->references) {
        map_remove(&pool->by_json, owned->json);
        free(owned);
    }
}
