/*
 * Warns of pods whose replacements have nowhere to go. It tries each pod on the other nodes in
 * turn, and reads the pods of a node only if some pod might go there.
 */
#include "core/base/text.h"
#include "core/kube/pod_status.h"
#include "core/kube/resource.h"
#include "core/ops/evacuate/evacuate_parts.h"

enum { PAGE_SIZE = 500, MOST_NODES_READ = 100 };

static bool unplaced(const struct evacuee *pod)
{
    return pod->fate == FATE_DUE && !pod->finished && pod->owner && !pod->placed;
}

static bool any_unplaced(const struct evacuation *evacuation)
{
    for (size_t i = 0; i < evacuation->pod_count; i++)
        if (unplaced(&evacuation->pods[i]))
            return true;
    return false;
}

static bool is_evacuated(const struct evacuation *evacuation, const cJSON *node)
{
    for (size_t i = 0; i < evacuation->site_count; i++)
        if (text_is(evacuation->sites[i].name, json_string(node, "metadata.name")))
            return !evacuation->sites[i].problem;
    return false;
}

static bool might_take_one(const struct evacuation *evacuation, const cJSON *node)
{
    for (size_t i = 0; i < evacuation->pod_count; i++)
        if (unplaced(&evacuation->pods[i]) && !placement_try(node, NULL, evacuation->pods[i].json))
            return true;
    return false;
}

/* `residents` is the node's pods, or NULL if they do not matter. */
static void try_node(struct fit *fit, struct evacuation *evacuation, const cJSON *residents)
{
    cJSON *present = cJSON_CreateArray();
    JSON_EACH (resident, residents)
        if (!pod_finished(resident) && !json_get(resident, "metadata.deletionTimestamp"))
            cJSON_AddItemReferenceToArray(present, resident);
    for (size_t i = 0; i < evacuation->pod_count; i++) {
        struct evacuee *pod = &evacuation->pods[i];
        if (!unplaced(pod))
            continue;
        enum obstacle obstacle = placement_try(fit->node, present, pod->json);
        pod->obstacles[obstacle]++;
        pod->placed = obstacle == OBSTACLE_NONE;
        if (pod->placed)
            cJSON_AddItemReferenceToArray(present, pod->json);
    }
    cJSON_Delete(present);
    fit->node = fit->node->next;
}

static const char *obstacles_of(struct arena *arena, const struct evacuee *pod)
{
    struct buf text = { 0 };
    for (enum obstacle obstacle = OBSTACLE_NONE + 1; obstacle < OBSTACLE_COUNT; obstacle++) {
        int count = pod->obstacles[obstacle];
        if (count) {
            buf_separate(&text, ", ");
            buf_printf(&text, "%s: %d node%s", placement_words(obstacle), count,
                       text_plural(count));
        }
    }
    return text_or(arena_adopt(arena, &text), "there is none");
}

/* One warning for the pods of each controller. */
static void warn(struct fit *fit, struct evacuation *evacuation)
{
    for (size_t i = 0; i < evacuation->pod_count; i++) {
        const struct evacuee *pod = &evacuation->pods[i];
        if (!unplaced(pod))
            continue;
        int others = -1;
        for (size_t j = i; j < evacuation->pod_count; j++) {
            struct evacuee *sibling = &evacuation->pods[j];
            if (unplaced(sibling) && text_is(sibling->owner, pod->owner)) {
                sibling->placed = true;
                others++;
            }
        }
        EVACUATION_WARN(
            evacuation, "%s %s on no other node (%s). %s %s.", pod->label,
            others ? arena_printf(&fit->arena, "and %d more like it fit", others) : "fits",
            obstacles_of(&fit->arena, pod), others ? "Their replacements" : "Its replacement",
            pod->tolerates_cordon ? "will come back to the same node"
                                  : "will stay Pending until there is room");
    }
}

static void give_up(struct fit *fit, struct evacuation *evacuation, const char *why)
{
    EVACUATION_WARN(evacuation, "It is not known whether the pods fit on other nodes: %s.", why);
    fit->done = true;
}

static const char *next_page(struct fit *fit)
{
    struct buf path = { 0 };
    buf_printf(&path, "%s&limit=%d", resource_query(&fit->arena, RES_NODES, NULL, NULL, NULL),
               PAGE_SIZE);
    if (fit->more) {
        buf_puts(&path, "&continue=");
        buf_put_url(&path, fit->more);
    }
    return arena_adopt(&fit->arena, &path);
}

const char *fit_next(struct fit *fit, struct evacuation *evacuation)
{
    while (!fit->done && any_unplaced(evacuation)) {
        if (!fit->node && (!fit->listed || fit->more))
            return next_page(fit);
        if (!fit->node)
            warn(fit, evacuation);
        else if (is_evacuated(evacuation, fit->node))
            fit->node = fit->node->next;
        else if (!might_take_one(evacuation, fit->node))
            try_node(fit, evacuation, NULL);
        else if (fit->nodes_read++ == MOST_NODES_READ)
            give_up(fit, evacuation, "the first 100 that could take them are full");
        else
            return resource_query(
                &fit->arena, RES_PODS, NULL, NULL,
                arena_printf(&fit->arena, "spec.nodeName=%s",
                             text_or(json_string(fit->node, "metadata.name"), "")));
    }
    fit->done = true;
    return NULL;
}

void fit_take(struct fit *fit, struct evacuation *evacuation, const struct reply *reply)
{
    struct error err = { ERR_FAILED, "the server's reply is not a list" };
    cJSON *list = reply_ok(reply) ? json_parse(reply->body, reply->len) : NULL;
    const char *more = text_or(json_string(list, "metadata.continue"), NULL);
    if (!reply_ok(reply))
        reply_error(reply, &err);
    if (!list || (!fit->node && text_is(more, fit->more))) {
        give_up(fit, evacuation, err.message);
    } else if (fit->node) {
        try_node(fit, evacuation, json_get(list, "items"));
    } else {
        cJSON_Delete(fit->page);
        fit->page = list;
        fit->node = json_first(json_get(list, "items"));
        fit->more = more;
        fit->listed = true;
        return;
    }
    cJSON_Delete(list);
}

void fit_free(struct fit *fit)
{
    cJSON_Delete(fit->page);
    arena_free(&fit->arena);
}
