#include "core/kube/authorship.h"

#include <string.h>

#include "core/base/text.h"

static bool keeps_books(const char *manager)
{
    static const char *const names[] = { "kube-controller-manager", "rollouts-controller",
                                         "openshift-controller-manager",
                                         /* No program: it stands for whoever came before. */
                                         "before-first-apply" };
    for (size_t i = 0; i < COUNT(names); i++)
        if (text_is(manager, names[i]))
            return true;
    return false;
}

struct authors authors_of(const cJSON *object)
{
    struct authors authors = { 0 };
    JSON_EACH (entry, json_get(object, "metadata.managedFields")) {
        const char *manager = text_or(json_string(entry, "manager"), NULL);
        const char *subresource = json_string(entry, "subresource");
        bool scales = text_is(subresource, "scale");
        if (!manager || keeps_books(manager) || (subresource && !scales) ||
            authors.count == MOST_AUTHORS)
            continue;
        authors.items[authors.count++] =
            (struct author){ manager, json_get(entry, "fieldsV1"), json_time(entry, "time"),
                             text_is(json_string(entry, "operation"), "Apply"), scales };
    }
    return authors;
}

author_set authors_owning(const struct authors *authors, const char *path)
{
    author_set set = 0;
    for (size_t i = 0; i < authors->count; i++)
        set |= (author_set)(json_get(authors->items[i].fields, path) != NULL) << i;
    return set;
}

const struct author *authors_sole(const struct authors *authors, author_set set)
{
    const struct author *found = NULL;
    for (size_t i = 0; i < authors->count; i++) {
        const struct author *author = &authors->items[i];
        if (!(set >> i & 1))
            continue;
        if (found && !text_is(found->program, author->program))
            return NULL;
        found = found && found->at > author->at ? found : author;
    }
    return found;
}

/* Each author's set of fields at one place in the template. */
struct place {
    const cJSON *fields[MOST_AUTHORS];
    size_t count;
};

/* The member by which the elements of a list are matched, or NULL if the list is one value. */
static const char *identity_of(const cJSON *list)
{
    static const char *const keys[] = { "mountPath", "containerPort", "name" };
    for (size_t i = 0; i < COUNT(keys); i++)
        if (json_member(json_first(list), keys[i]))
            return keys[i];
    return NULL;
}

static const cJSON *counterpart(const cJSON *others, const cJSON *node, const char *identity)
{
    if (!identity)
        return json_member(others, node->string);
    JSON_EACH (other, others)
        if (json_equal(json_member(other, identity), json_member(node, identity)))
            return other;
    return NULL;
}

static const cJSON *fields_below(struct arena *arena, const cJSON *fields, const cJSON *node,
                                 const char *identity)
{
    /* A field with no children is owned as a whole. */
    if (fields && !fields->child)
        return fields;
    JSON_EACH (field, fields) {
        if (identity ? text_starts(field->string, "k:") &&
                           json_equal(json_member(json_read(arena, field->string + 2), identity),
                                      json_member(node, identity))
                     : text_starts(field->string, "f:") && text_is(field->string + 2, node->string))
            return field;
    }
    return NULL;
}

static author_set take_changes(struct arena *arena, const struct place *place, cJSON *tree,
                               const cJSON *before)
{
    author_set set = 0;
    const char *identity = cJSON_IsArray(tree) ? identity_of(tree) : NULL;
    for (cJSON *node = tree->child, *next; node; node = next) {
        next = node->next;
        const cJSON *old = counterpart(before, node, identity);
        if (json_equal(node, old))
            continue;
        struct place below = { .count = place->count };
        for (size_t i = 0; i < place->count; i++)
            below.fields[i] = fields_below(arena, place->fields[i], node, identity);
        /* What was emptied stays, and is no value: it only holds the place. */
        if (cJSON_IsObject(node) || (cJSON_IsArray(node) && (!node->child || identity_of(node)))) {
            set |= take_changes(arena, &below, node, old);
            if (!old)
                cJSON_DetachItemViaPointer(tree, node);
            continue;
        }
        for (size_t i = 0; i < place->count; i++)
            set |= (author_set)(below.fields[i] != NULL) << i;
        cJSON_DetachItemViaPointer(tree, node);
    }
    return set;
}

author_set authors_of_change(struct arena *arena, const struct authors *authors, cJSON *template,
                             const cJSON *before)
{
    struct place place = { .count = authors->count };
    for (size_t i = 0; i < authors->count; i++)
        place.fields[i] = json_get(authors->items[i].fields, "f:spec.f:template");
    return template ? take_changes(arena, &place, template, before) : 0;
}
