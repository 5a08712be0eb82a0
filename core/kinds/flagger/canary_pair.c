/* A Canary's two Deployments, read as one workload with the target's revisions. */
#include <string.h>

#include "core/base/text.h"
#include "core/kinds/flagger/flagger.h"

static const struct history_keys keys = { DEPLOYMENT_REVISION, DEPLOYMENT_HASH };

const char *canary_target_name(const cJSON *canary)
{
    return text_is(json_string(canary, "spec.targetRef.kind"), "Deployment")
               ? json_string(canary, "spec.targetRef.name")
               : NULL;
}

const struct object *canary_target(const struct store *store, const struct object *canary)
{
    struct arena arena = { 0 };
    const char *name = canary_target_name(json_read(&arena, canary->json));
    const struct object *target =
        name ? store_find(store, RES_DEPLOYMENTS, canary->namespace, name) : NULL;
    arena_free(&arena);
    return target;
}

static const struct object *owning_canary(const struct store *store, const struct object *object)
{
    const struct object *owner = object ? store_parent(store, object) : NULL;
    return owner && owner->resource == RES_CANARIES ? owner : NULL;
}

const struct object *canary_steerer(const struct store *store, const struct object *deployment)
{
    if (owning_canary(store, deployment))
        return owning_canary(store, deployment);
    struct arena arena = { 0 };
    const char *namespace = deployment->namespace;
    const char *primary = arena_printf(&arena, "%s" PRIMARY_SUFFIX, deployment->name);
    const struct object *likely[] = {
        owning_canary(store, store_find(store, RES_DEPLOYMENTS, namespace, primary)),
        store_find(store, RES_CANARIES, namespace, deployment->name),
    };
    arena_free(&arena);
    for (size_t i = 0; i < COUNT(likely); i++)
        if (likely[i] && canary_target(store, likely[i]) == deployment)
            return likely[i];
    /* Only this one was asked for, so its primary cannot lead the way. */
    const struct object *canary =
        store_count(store, RES_DEPLOYMENTS) == 1 ? store_first(store, RES_CANARIES) : NULL;
    while (canary && canary_target(store, canary) != deployment)
        canary = canary->next;
    return canary;
}

/* Flagger adds one annotation, and a suffix to some labels and to the names of ConfigMaps. */
static const char *as_written(struct arena *arena, const struct pod_template *template)
{
    cJSON *tree = json_read(arena, template_json(arena, template));
    cJSON *metadata = json_member(tree, "metadata");
    json_detach(json_member(metadata, "annotations"), "flagger-id");
    template_drop_if_empty(metadata, "annotations");
    char *text = json_print_in(arena, tree), *to = text;
    for (const char *from = text; *from;) {
        if (text_starts(from, PRIMARY_SUFFIX))
            from += strlen(PRIMARY_SUFFIX);
        else
            *to++ = *from++;
    }
    *to = '\0';
    return text;
}

/* The target's revision that one of the primary's ReplicaSets is a copy of; or NULL. */
static struct revision *original_of(const struct rollout_view *view, const struct object *copy)
{
    const char *wanted = copy->template ? as_written(view->arena, copy->template) : NULL;
    for (struct revision *revision = view->revisions;
         wanted && revision < view->revisions + view->revision_count; revision++)
        if (revision->object == copy ||
            (revision->template && text_is(as_written(view->arena, revision->template), wanted)))
            return revision;
    return NULL;
}

static const struct object *first_child(const struct rollout_view *view, const struct object *owner)
{
    return owner ? store_children(view->store, owner->uid) : NULL;
}

static bool is_in_use(const struct rollout_view *view, const struct canary_pair *pair,
                      const struct object *set)
{
    return set->resource == RES_REPLICA_SETS &&
           (set->template == pair->primary->template || store_children(view->store, set->uid) ||
            json_count(json_read(view->arena, set->json), "spec.replicas", 0));
}

static void read_revisions(struct rollout_view *view, const struct canary_pair *pair)
{
    for (const struct object *set = first_child(view, pair->target); set; set = set->next_sibling)
        if (set->resource == RES_REPLICA_SETS)
            view_add_revision(view, set, &keys);
    /* The primary's own numbers would clash with the target's. */
    for (const struct object *set = first_child(view, pair->primary); set; set = set->next_sibling)
        if (is_in_use(view, pair, set) && !original_of(view, set))
            view_add_revision(view, set, &keys)->number = 0;
    view_read_history(view, &keys);
    view->current = view_matching_revision(view);
}

static void add_copy(struct rollout_view *view, struct revision *revision, const struct object *set)
{
    const cJSON *json = json_read(view->arena, set->json);
    int desired = json_count(json, "spec.replicas", 1);
    revision->desired += desired;
    revision->current += json_count(json, "status.replicas", 0);
    revision->ready += json_count(json, "status.readyReplicas", 0);
    revision->available += json_count(json, "status.availableReplicas", 0);
    if (desired)
        revision->note = view_printf(view, "%d pod%s in the primary's %s", desired,
                                     text_plural(desired), set->name);
    if (view_needs(view, RES_PODS))
        view_add_pods(view, set->uid, revision);
}

static void read_primary(struct rollout_view *view, struct canary_pair *pair)
{
    for (const struct object *set = first_child(view, pair->primary); set;
         set = set->next_sibling) {
        struct revision *revision = is_in_use(view, pair, set) ? original_of(view, set) : NULL;
        if (!revision)
            continue;
        if (revision->object != set)
            add_copy(view, revision, set);
        if (set->template == pair->primary->template) {
            revision->roles |= ROLE_ACTIVE;
            pair->primary_edited = set->created;
        }
        /* During a promotion, the stable revision is the one that is being replaced. */
        if (!view->stable || view->stable == view->current)
            view->stable = revision;
    }
}

struct canary_pair canary_read_pair(struct rollout_view *view)
{
    const char *name = canary_target_name(view->json);
    struct canary_pair pair = {
        view_refer(view, RES_DEPLOYMENTS, name),
        .primary =
            name ? view_refer(view, RES_DEPLOYMENTS, view_printf(view, "%s" PRIMARY_SUFFIX, name))
                 : NULL,
    };
    pair.target_json = json_read(view->arena, pair.target ? pair.target->json : NULL);
    pair.primary_json = json_read(view->arena, pair.primary ? pair.primary->json : NULL);
    view->template = pair.target ? pair.target->template : NULL;
    pair.same = view->template && pair.primary && pair.primary->template &&
                text_is(as_written(view->arena, view->template),
                        as_written(view->arena, pair.primary->template));
    view->min_ready = json_count(pair.target_json, "spec.minReadySeconds", 0) * SECOND;
    /* What serves is the primary. Until that exists, it is the target. */
    const cJSON *serving = pair.primary ? pair.primary_json : pair.target_json;
    int absent = serving ? 0 : UNKNOWN;
    view->replicas = (struct replicas){
        .desired = json_count(serving, "spec.replicas", serving ? 1 : UNKNOWN),
        .current = json_count(serving, "status.replicas", absent),
        .ready = json_count(serving, "status.readyReplicas", absent),
        .available = json_count(serving, "status.availableReplicas", absent),
    };
    read_revisions(view, &pair);
    read_primary(view, &pair);
    view_read_pods(view);
    view->replicas.updated = view->current ? MIN(view->current->current, view->replicas.desired)
                             : view->history_known ? absent
                                                   : UNKNOWN;
    return pair;
}
