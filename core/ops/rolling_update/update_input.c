/* What a rolling update is given: its flags and its file. */
#include <string.h>

#include "core/base/text.h"
#include "core/json/document.h"
#include "core/ops/rolling_update/rolling_update.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789"
#define LETTERS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { LONGEST_LABEL = 63, LONGEST_NAME = 253 };

static bool is_word(const char *text, size_t len, size_t longest, const char *ends,
                    const char *middle)
{
    return len && len <= longest && strspn(text, middle) >= len && strchr(ends, text[0]) &&
           strchr(ends, text[len - 1]);
}

static bool is_name(const char *text, size_t len)
{
    return is_word(text, len, LONGEST_NAME, LOWER, LOWER "-.");
}

static bool is_label_key(const char *key)
{
    const char *slash = strchr(key, '/'), *name = slash ? slash + 1 : key;
    return (!slash || is_name(key, (size_t)(slash - key))) &&
           is_word(name, strlen(name), LONGEST_LABEL, LETTERS, LETTERS "-_.");
}

static bool check_names(const struct update_request *request, struct error *err)
{
    const char *names[] = { request->name, request->new_name };
    for (size_t i = 0; i < COUNT(names); i++)
        if (names[i] && !is_name(names[i], strlen(names[i])))
            return error_set(err, ERR_USAGE, "\"%s\" cannot be the name of a controller", names[i]);
    return !text_is(request->name, request->new_name) ||
           error_set(err, ERR_USAGE, "the new controller cannot be named %s, like the old one",
                     request->name);
}

bool update_check(const struct update_request *request, bool has_file, struct error *err)
{
    const char *image = request->image, *policy = request->pull_policy;
    if (!*request->key)
        return error_set(err, ERR_USAGE, "--deployment-label-key cannot be empty");
    if (!is_label_key(request->key))
        return error_set(err, ERR_USAGE, "\"%s\" cannot be a label key", request->key);
    if (request->rollback && (image || has_file))
        return error_set(err, ERR_USAGE, "--rollback cannot be used with --image or -f");
    if (image && has_file)
        return error_set(err, ERR_USAGE, "give --image or -f, not both");
    if (!image && !has_file && !request->rollback)
        return error_set(err, ERR_USAGE, "rolling-update needs --image, -f or --rollback");
    if (image && (!*image || strpbrk(image, " \t\r\n")))
        return error_set(err, ERR_USAGE, "--image \"%s\" is not an image", image);
    if (!image && (request->container || policy))
        return error_set(err, ERR_USAGE, "--container and --image-pull-policy need --image");
    if (policy && !text_is(policy, "Always") && !text_is(policy, "IfNotPresent") &&
        !text_is(policy, "Never"))
        return error_set(err, ERR_USAGE,
                         "--image-pull-policy takes Always, IfNotPresent or Never, not \"%s\"",
                         policy);
    return check_names(request, err);
}

static const cJSON *only_object(const cJSON *documents, struct error *err)
{
    const cJSON *found = NULL;
    int count = 0;
    JSON_EACH (document, documents) {
        const cJSON *items = json_get(document, "items");
        count += cJSON_IsArray(items) ? cJSON_GetArraySize(items) : 1;
        if (!found)
            found = cJSON_IsArray(items) ? json_first(items) : document;
    }
    if (count != 1)
        error_set(err, ERR_USAGE, "it holds %d objects, and must hold one ReplicationController",
                  count);
    return count == 1 ? found : NULL;
}

static bool check_labels(const cJSON *object, struct error *err)
{
    const cJSON *labels = json_get(object, "spec.template.metadata.labels");
    const cJSON *selector = json_get(object, "spec.selector");
    if (!cJSON_IsObject(labels) || !json_first(labels))
        return error_set(err, ERR_USAGE, "it has no spec.template.metadata.labels");
    JSON_EACH (label, labels)
        if (!cJSON_IsString(label))
            return error_set(err, ERR_USAGE, "the value of label %s is not text; put it in quotes",
                             label->string);
    if (selector && (!cJSON_IsObject(selector) || json_get(selector, "matchLabels")))
        return error_set(err, ERR_USAGE, "spec.selector must be a plain map of labels");
    JSON_EACH (label, selector)
        if (!json_equal(label, json_member(labels, label->string)))
            return error_set(err, ERR_USAGE, "its selector and its template differ in label %s",
                             label->string);
    return true;
}

static bool check_manifest(const cJSON *object, const struct update_request *request,
                           struct error *err)
{
    const char *kind = json_string(object, "kind"), *name = json_string(object, "metadata.name");
    const char *namespace = text_or(json_string(object, "metadata.namespace"), request->namespace);
    const cJSON *replicas = json_get(object, "spec.replicas");
    if (!text_is(kind, "ReplicationController"))
        return error_set(err, ERR_USAGE, "its kind is %s, not ReplicationController",
                         text_or(kind, "missing"));
    if (!name)
        return error_set(err, ERR_USAGE, "it has no metadata.name");
    if (request->new_name && !text_is(name, request->new_name))
        return error_set(err, ERR_USAGE, "it names %s, but the command line names %s", name,
                         request->new_name);
    if (!text_is(namespace, request->namespace))
        return error_set(err, ERR_USAGE, "its namespace is %s, but %s is in namespace %s",
                         namespace, request->name, request->namespace);
    if (replicas && (!cJSON_IsNumber(replicas) ||
                     replicas->valuedouble != json_count(object, "spec.replicas", 0)))
        return error_set(err, ERR_USAGE, "spec.replicas must be a whole number, 0 or more");
    if (!json_first(json_get(object, "spec.template.spec.containers")))
        return error_set(err, ERR_USAGE, "it has no spec.template.spec.containers");
    return check_names(&(struct update_request){ .name = request->name, .new_name = name }, err) &&
           check_labels(object, err);
}

bool update_read_manifest(struct arena *arena, const char *label, const struct buf *bytes,
                          struct update_request *request, struct error *err)
{
    cJSON *documents;
    if (!document_parse(label, buf_text(bytes), bytes->len, &documents, err))
        return false;
    const cJSON *object = only_object(documents, err);
    bool ok = object && check_manifest(object, request, err);
    if (ok) {
        request->manifest = json_print_in(arena, object);
        request->new_name = arena_strdup(arena, json_string(object, "metadata.name"));
    }
    cJSON_Delete(documents);
    return ok || error_wrap(err, "%s", label);
}
