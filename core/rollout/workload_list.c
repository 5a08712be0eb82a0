#include "core/rollout/workload_list.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/rollout/observations.h"

/* No chain of owners that matters is longer: event, pod, replica set, workload. */
enum { DEEPEST_OWNER = 4 };

struct entry {
    struct row row; /* first, so that a row leads back to its entry */
    struct witness witness;
    struct entry *next_dirty;
    uint64_t *refers;
    size_t refer_count;
    millis recheck_at;
    unsigned wants;
    bool dirty, listed;
    char names[]; /* uid, namespace and name */
};

struct board {
    struct store *store;
    struct scope scope;
    struct map entries;   /* by uid */
    struct map referrers; /* those of them that use objects which they do not own */
    struct map waiting;   /* those with a recheck_at */
    struct entry **rows;
    size_t count, capacity, in_state[STATE_COUNT];
    struct entry *dirty, **dirty_end;
    millis due;
    unsigned order, wants;
    struct arena scratch;
};

static bool is_target(const struct target *target, const struct kind *kind, const char *name)
{
    return text_is(target->name, name) && (!target->kind || target->kind == kind);
}

/* A revision that is a workload too, like the new half of a rolling update, leads to its row. */
static bool names_workload(const struct board *board, const struct target *target,
                           const struct object *object)
{
    const struct kind *kind = kind_of(object->resource);
    const struct object *child = store_children(board->store, object->uid);
    for (; child && kind->history == object->resource; child = child->next_sibling)
        if (child->resource == object->resource && is_target(target, kind, child->name))
            return true;
    return is_target(target, kind, object->name);
}

static bool in_scope(struct board *board, const struct object *object)
{
    const struct scope *scope = &board->scope;
    bool named = !scope->target_count;
    for (size_t i = 0; i < scope->target_count; i++)
        named |= names_workload(board, &scope->targets[i], object);
    if (!named || (scope->namespace && !text_is(scope->namespace, object->namespace)))
        return false;
    return !scope->selector ||
           selector_matches(scope->selector,
                            json_get(json_read(&board->scratch, object->json), "metadata.labels"));
}

static void mark(struct board *board, struct entry *entry)
{
    if (entry->dirty)
        return;
    entry->dirty = true;
    entry->next_dirty = NULL;
    *board->dirty_end = entry;
    board->dirty_end = &entry->next_dirty;
}

static void mark_object(struct board *board, const struct object *object)
{
    struct entry *entry = map_get(&board->entries, object->uid);
    if (!entry) {
        entry = xcalloc(1, sizeof *entry + strlen(object->uid) + strlen(object->namespace) +
                               strlen(object->name) + 3);
        char *namespace = stpcpy(entry->names, object->uid) + 1;
        char *name = stpcpy(namespace, object->namespace) + 1;
        stpcpy(name, object->name);
        entry->row =
            (struct row){ kind_of(object->resource), entry->names, namespace, name, .image = NULL };
        map_put(&board->entries, entry->row.uid, entry);
    }
    mark(board, entry);
}

static void mark_referrers(struct board *board, const struct object *object)
{
    if (!board->referrers.count || object->pod)
        return;
    uint64_t reference = view_reference(object->resource, object->namespace, object->name);
    size_t cursor = 0;
    for (struct entry *entry; (entry = map_next(&board->referrers, &cursor));)
        for (size_t i = 0; i < entry->refer_count; i++)
            if (entry->refers[i] == reference)
                mark(board, entry);
}

static void on_change(void *user, const struct object *object)
{
    struct board *board = user;
    mark_referrers(board, object);
    if (kind_of(object->resource) && kind_of(kind_of(object->resource)->history))
        for (const struct object *child = store_children(board->store, object->uid); child;
             child = child->next_sibling)
            if (kind_of(child->resource))
                mark_object(board, child);
    for (int depth = 0; object && depth < DEEPEST_OWNER; depth++) {
        if (kind_of(object->resource))
            mark_object(board, object);
        object = store_parent(board->store, object);
    }
}

static void on_sync(void *user, enum resource_id resource)
{
    struct board *board = user;
    const struct kind *kind = kind_of(resource);
    size_t cursor = 0;
    for (struct entry *entry; (entry = map_next(&board->entries, &cursor));)
        if (entry->wants & RES_BIT(resource))
            mark(board, entry);
    /* Those that were waiting to learn whether they have an owner. */
    if (kind && kind_of(kind->history))
        for (const struct object *object = store_first(board->store, kind->history); object;
             object = object->next)
            mark_object(board, object);
}

struct board *board_new(struct store *store, const struct scope *scope)
{
    struct board *board = xcalloc(1, sizeof *board);
    board->store = store;
    board->scope = *scope;
    board->dirty_end = &board->dirty;
    store_listen(store, &(struct store_listener){ on_change, on_sync, board });
    for (const struct kind *const *kind = kinds; *kind; kind++)
        for (const struct object *object = store_first(store, (*kind)->resource); object;
             object = object->next)
            mark_object(board, object);
    return board;
}

static void entry_free(struct entry *entry)
{
    witness_free(&entry->witness);
    free((char *)entry->row.image);
    free(entry->refers);
    free(entry);
}

void board_free(struct board *board)
{
    if (!board)
        return;
    store_listen(board->store, &(struct store_listener){ 0 });
    size_t cursor = 0;
    for (struct entry *entry; (entry = map_next(&board->entries, &cursor));)
        entry_free(entry);
    map_free(&board->entries);
    map_free(&board->referrers);
    map_free(&board->waiting);
    arena_free(&board->scratch);
    free((void *)board->rows);
    free(board);
}

/* Unknown ranks with healthy, so that rows stay put when their pods arrive. */
static int rank(enum state state)
{
    return state == STATE_UNKNOWN ? STATE_HEALTHY : (int)state;
}

static int compare(const struct row *left, const struct row *right)
{
    int order = rank(left->state) - rank(right->state);
    order = order ? order : strcmp(left->namespace, right->namespace);
    order = order ? order : text_compare(left->name, right->name);
    order = order ? order : (int)left->kind->resource - (int)right->kind->resource;
    return order ? order : strcmp(left->uid, right->uid);
}

size_t board_index(const struct board *board, const struct row *row)
{
    size_t low = 0, high = board->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(&board->rows[middle]->row, row) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void unlist(struct board *board, struct entry *entry)
{
    size_t at = board_index(board, &entry->row);
    memmove((void *)(board->rows + at), (void *)(board->rows + at + 1),
            (--board->count - at) * sizeof(struct entry *));
    entry->listed = false;
    board->order++;
}

static void list(struct board *board, struct entry *entry)
{
    if (board->count == board->capacity) {
        board->capacity = MAX(board->capacity * 2, 64);
        board->rows = xrealloc((void *)board->rows, board->capacity * sizeof(struct entry *));
    }
    size_t at = board_index(board, &entry->row);
    memmove((void *)(board->rows + at + 1), (void *)(board->rows + at),
            (board->count++ - at) * sizeof(struct entry *));
    board->rows[at] = entry;
    entry->listed = true;
    board->order++;
}

static const char *headline_image(const struct rollout_view *view)
{
    const struct pod_template *now = view->template;
    const struct revision *baseline = view->state == STATE_HEALTHY ? NULL : view_baseline(view);
    const struct pod_template *before = baseline ? baseline->template : NULL;
    if (!now || !now->container_count)
        return "";
    for (unsigned i = 0; before && i < MIN(now->container_count, before->container_count); i++)
        if (!text_is(now->images[i], before->images[i]))
            return now->images[i];
    return now->images[0];
}

static void fill_row(struct row *row, const struct rollout_view *view)
{
    const struct cause *root = view_root_cause(view);
    const struct canary *canary = &view->canary;
    bool stepping = canary->applies && canary->step != UNKNOWN &&
                    (size_t)canary->step < canary->step_count && canary->max_weight > 0 &&
                    canary->actual_weight != UNKNOWN;
    if (!text_is(row->image, headline_image(view)))
        xreplace((char **)&row->image, headline_image(view));
    row->state = view->state;
    row->cause = root ? root->code : CAUSE_NONE;
    row->replicas = view->replicas;
    row->revision = view->revision;
    row->stable_revision = view->stable ? view->stable->number : 0;
    row->weight =
        stepping ? (int)((int64_t)canary->actual_weight * 100 / canary->max_weight) : UNKNOWN;
    row->since = view->since;
    row->estimate = view->estimate;
    row->loading = view->loading;
    row->stale = view->stale;
    row->breached = view->budget.breached;
}

static void index_in(struct map *map, struct entry *entry, bool belongs)
{
    if (belongs)
        map_put(map, entry->row.uid, entry);
    else
        map_remove(map, entry->row.uid);
}

static void note_dependencies(struct board *board, struct entry *entry,
                              const struct rollout_view *view)
{
    entry->wants = view->wants;
    board->wants |= view->wants;
    entry->recheck_at = view->recheck_at;
    board->due = chrono_sooner(board->due, view->recheck_at);
    index_in(&board->waiting, entry, view->recheck_at);
    entry->refer_count = view->refer_count;
    if (view->refer_count)
        entry->refers =
            memcpy(xrealloc(entry->refers, sizeof view->refers), view->refers, sizeof view->refers);
    index_in(&board->referrers, entry, view->refer_count);
}

static void recompute(struct board *board, struct entry *entry, millis now)
{
    const struct object *object = store_get(board->store, entry->row.uid);
    arena_reset(&board->scratch);
    if (entry->listed)
        board->in_state[entry->row.state]--;
    if (!object || !kind_is_workload(board->store, object) || !in_scope(board, object)) {
        if (entry->listed)
            unlist(board, entry);
        index_in(&board->entries, entry, false);
        index_in(&board->referrers, entry, false);
        index_in(&board->waiting, entry, false);
        entry_free(entry);
        return;
    }
    struct rollout_view *view =
        view_build(&board->scratch, board->store, object, &entry->witness, now);
    if (entry->listed && rank(entry->row.state) != rank(view->state))
        unlist(board, entry);
    fill_row(&entry->row, view);
    if (!entry->listed)
        list(board, entry);
    board->in_state[view->state]++;
    note_dependencies(board, entry, view);
    witness_observe(&entry->witness, view);
}

static void mark_due(struct board *board, millis now)
{
    if (!board->due || now < board->due)
        return;
    board->due = 0;
    size_t cursor = 0;
    for (struct entry *entry; (entry = map_next(&board->waiting, &cursor));) {
        if (entry->recheck_at <= now)
            mark(board, entry);
        else
            board->due = chrono_sooner(board->due, entry->recheck_at);
    }
}

bool board_refresh(struct board *board, millis now, size_t most)
{
    mark_due(board, now);
    bool any = board->dirty;
    for (; board->dirty && most; most--) {
        struct entry *entry = board->dirty;
        board->dirty = entry->next_dirty;
        if (!board->dirty)
            board->dirty_end = &board->dirty;
        entry->dirty = false;
        recompute(board, entry, now);
    }
    return any;
}

bool board_behind(const struct board *board)
{
    return board->dirty;
}

millis board_due(const struct board *board)
{
    return board->due;
}

size_t board_count(const struct board *board)
{
    return board->count;
}

size_t board_count_in(const struct board *board, enum state state)
{
    return board->in_state[state];
}

const struct row *board_row(const struct board *board, size_t index)
{
    return index < board->count ? &board->rows[index]->row : NULL;
}

const struct row *board_find(const struct board *board, const char *uid)
{
    const struct entry *entry = uid ? map_get(&board->entries, uid) : NULL;
    return entry && entry->listed ? &entry->row : NULL;
}

unsigned board_order(const struct board *board)
{
    return board->order;
}

unsigned board_wants(const struct board *board)
{
    return board->wants;
}

const struct witness *board_witness(const struct board *board, const char *uid)
{
    const struct entry *entry = (const struct entry *)board_find(board, uid);
    return entry ? &entry->witness : NULL;
}

struct rollout_view *board_view(const struct board *board, const char *uid, struct arena *arena,
                                millis now)
{
    const struct witness *witness = board_witness(board, uid);
    const struct object *object = witness ? store_get(board->store, uid) : NULL;
    return object && kind_of(object->resource)
               ? view_build(arena, board->store, object, witness, now)
               : NULL;
}

static bool not_found(const struct board *board, const struct target *target, struct error *err)
{
    const struct kind *kind = target->kind;
    const char *namespace = board->scope.namespace;
    if (kind && !store_loaded(board->store, kind->resource))
        return error_set(err, ERR_FAILED, "%s/%s cannot be read: %s", kind->short_name,
                         target->name,
                         text_or(store_reason(board->store, kind->resource), "it was not listed"));
    return error_set(err, ERR_FAILED, "there is no %s \"%s\" in %s%s%s",
                     kind ? kind->name : "workload", target->name,
                     namespace ? "namespace " : "any namespace", text_or(namespace, ""),
                     board->scope.selector ? " that matches the selector" : "");
}

bool board_resolve(const struct board *board, const struct target *target, const struct row **out,
                   struct error *err)
{
    struct buf found = { 0 };
    size_t matches = 0;
    for (size_t i = 0; i < board->count; i++) {
        const struct row *row = &board->rows[i]->row;
        const struct object *object = store_get(board->store, row->uid);
        if (!object || !kind_of(object->resource) || !names_workload(board, target, object))
            continue;
        buf_separate(&found, ", ");
        buf_printf(&found, "%s/%s", row->kind->short_name, row->name);
        if (!board->scope.namespace)
            buf_printf(&found, " in %s", row->namespace);
        *out = row;
        matches++;
    }
    if (matches > 1)
        error_set(err, ERR_USAGE, "\"%s\" could be any of %s", target->name, buf_text(&found));
    buf_free(&found);
    return matches ? matches == 1 : not_found(board, target, err);
}

void board_note(struct board *board, const char *uid, millis at, const char *text)
{
    struct entry *entry = uid ? map_get(&board->entries, uid) : NULL;
    if (entry)
        witness_note(&entry->witness, at, TONE_PLAIN, text);
}
