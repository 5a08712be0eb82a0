#include "core/kube/managed_fields.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/kube/patch.h"

/* The server takes the name from the User-Agent. */
#define MANAGER "rolltop"
/* If the applier owned this, its next apply would remove it, and so replace every pod again. */
#define RESTARTED_AT "f:kubectl.kubernetes.io/restartedAt"

static const cJSON *entries_of(const cJSON *object)
{
    return json_get(object, "metadata.managedFields");
}

static bool applies(const cJSON *entry)
{
    return text_is(json_string(entry, "operation"), "Apply") && !json_string(entry, "subresource");
}

static int count_fields(const cJSON *fields)
{
    int count = 0;
    JSON_EACH (field, fields)
        count += 1 + count_fields(field);
    return count;
}

/* An injector or an autoscaler may apply a few fields too. The manifest has the most. */
const cJSON *managed_applier(const cJSON *object)
{
    const cJSON *best = NULL;
    int most = 0;
    JSON_EACH (entry, entries_of(object)) {
        int count = applies(entry) ? count_fields(json_get(entry, "fieldsV1.f:spec")) : 0;
        best = count > most ? entry : best;
        most = MAX(most, count);
    }
    return best;
}

bool managed_owns(const cJSON *entry, const char *pointer)
{
    const cJSON *fields = json_get(entry, "fieldsV1");
    while (fields && *pointer) {
        char *segment = patch_next_segment(&pointer), *key = xasprintf("f:%s", segment);
        fields = json_member(fields, key);
        free(segment);
        free(key);
    }
    return fields;
}

bool managed_patch_takes(struct arena *arena, const cJSON *object, const char *patch)
{
    JSON_EACH (operation, managed_applier(object) ? json_read(arena, patch) : NULL) {
        const char *pointer = text_or(json_string(operation, "path"), "");
        if (text_is(json_string(operation, "op"), "test"))
            continue;
        if (text_is(pointer, "/spec/template") || text_starts(pointer, "/spec/template/spec"))
            return true;
        JSON_EACH (entry, entries_of(object))
            if (applies(entry) && managed_owns(entry, pointer))
                return true;
    }
    return false;
}

/* In a set of fields, {} is the field itself. Once it has children, the key "." says that. */
static cJSON *open_field(cJSON *fields, const char *key)
{
    cJSON *field = json_member(fields, key);
    if (field && !field->child)
        cJSON_AddObjectToObject(field, ".");
    return field ? field : cJSON_AddObjectToObject(fields, key);
}

static void add_fields(cJSON *to, const cJSON *from)
{
    JSON_EACH (field, from) {
        cJSON *there = json_member(to, field->string);
        if (field->child)
            add_fields(open_field(to, field->string), field);
        else if (!there)
            cJSON_AddObjectToObject(to, field->string);
        else if (there->child && !json_member(there, "."))
            cJSON_AddObjectToObject(there, ".");
    }
}

/* Takes out of `fields` those that are in `owned`, or else all of them. NULL if that is none. */
static cJSON *take_fields(cJSON *fields, const cJSON *owned, bool all, bool with_template,
                          int depth)
{
    cJSON *taken = NULL;
    bool restarted = json_member(fields, RESTARTED_AT);
    for (cJSON *field = fields ? fields->child : NULL, *next; field; field = next) {
        next = field->next;
        const char *key = field->string;
        const cJSON *had = json_member(owned, key);
        bool whole = all || (with_template && depth == 1 && text_is(key, "f:template"));
        bool stays = restarted && (text_is(key, RESTARTED_AT) || text_is(key, "."));
        cJSON *part = NULL;
        if (field->child)
            part =
                take_fields(field, had, whole, with_template && text_is(key, "f:spec"), depth + 1);
        else if (had || (whole && !stays))
            part = cJSON_CreateObject();
        if (!part)
            continue;
        taken = taken ? taken : cJSON_CreateObject();
        cJSON_AddItemToObject(taken, key, part);
        if (!field->child)
            cJSON_Delete(cJSON_DetachItemViaPointer(fields, field));
    }
    return taken;
}

static cJSON *find_applier(const cJSON *entries, const cJSON *like)
{
    JSON_EACH (entry, entries)
        if (applies(entry) && text_is(json_string(entry, "manager"), json_string(like, "manager")))
            return entry;
    return NULL;
}

static void give_back(cJSON *entries, const cJSON *before)
{
    JSON_EACH (earlier, entries_of(before)) {
        cJSON *applier = applies(earlier) ? find_applier(entries, earlier) : NULL;
        JSON_EACH (entry, json_get(applier, "fieldsV1") ? entries : NULL) {
            if (!text_is(json_string(entry, "manager"), MANAGER) ||
                text_is(json_string(entry, "subresource"), "status"))
                continue;
            cJSON *taken = take_fields(json_get(entry, "fieldsV1"), json_get(earlier, "fieldsV1"),
                                       false, earlier == managed_applier(before), 0);
            add_fields(json_get(applier, "fieldsV1"), taken);
            cJSON_Delete(taken);
        }
    }
}

const char *managed_hand_over(struct arena *arena, const cJSON *object, const cJSON *before)
{
    cJSON *entries = cJSON_Duplicate(entries_of(object), true);
    give_back(entries, before);
    /* Only the entries that change are tested. The controller's moves all through a rollout. */
    struct patch patch = patch_begin(object);
    bool any = false;
    for (int i = cJSON_GetArraySize(entries); i--;) {
        const cJSON *entry = cJSON_GetArrayItem(entries, i);
        const char *pointer = arena_printf(arena, "/metadata/managedFields/%d", i);
        if (json_equal(entry, cJSON_GetArrayItem(entries_of(object), i)))
            continue;
        any = true;
        patch_test(&patch, pointer);
        if (json_first(json_get(entry, "fieldsV1")))
            patch_set(&patch, pointer, cJSON_Duplicate(entry, true));
        else
            patch_remove(&patch, pointer);
    }
    cJSON_Delete(entries);
    const char *text = patch_finish(&patch, arena);
    return any ? text : NULL;
}
