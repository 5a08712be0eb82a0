#include "core/record/first_pass.h"

#include <string.h>

/* How many pods the looks at one workload may add up to. */
enum { PODS_PER_ENTRY = 12, LEAST_PODS = 240000 };
/* The intervals to choose from are 1 ms, 2 ms, 4 ms and so on, past the longest recording. */
enum { INTERVALS = 48 };

struct last_look {
    millis at;
    size_t pods;
    int64_t generation;
};

struct pass {
    const struct recording *recording;
    struct observation_log *log;
    /* With the recording cut into intervals of each length: how many hold a change. */
    size_t busy[INTERVALS];
    struct map last_looks; /* by uid */
    struct arena arena;
    bool ending;
};

static void count_busy_intervals(struct pass *pass)
{
    millis last = 0;
    for (size_t i = 0; i < pass->recording->count; i++) {
        const struct recorded *entry = &pass->recording->entries[i];
        if (entry->type == RECORDED_TICK)
            continue;
        for (unsigned bits = 0; bits < INTERVALS && entry->at >> bits != last >> bits; bits++)
            pass->busy[bits]++;
        last = entry->at;
    }
}

static millis interval_for(const struct pass *pass, size_t pods)
{
    uint64_t allowed = MAX((uint64_t)pass->recording->count * PODS_PER_ENTRY, (uint64_t)LEAST_PODS);
    unsigned bits = 0;
    while (bits + 1 < INTERVALS && (uint64_t)pass->busy[bits] * pods > allowed)
        bits++;
    return bits ? (millis)1 << bits : 0;
}

static int64_t generation_of(const struct object *workload)
{
    cJSON *json = json_parse(workload->json, strlen(workload->json));
    int64_t generation = json_int(json, "metadata.generation", 0);
    cJSON_Delete(json);
    return generation;
}

static millis next_look(void *user, const struct object *workload, millis now)
{
    const struct pass *pass = user;
    const struct last_look *last = map_get(&pass->last_looks, workload->uid);
    millis next = last && !pass->ending ? last->at + interval_for(pass, last->pods) : now;
    return next > now && generation_of(workload) == last->generation ? next : now;
}

static const struct observations *recall(void *user, const char *uid)
{
    return observation_log_latest(((struct pass *)user)->log, uid);
}

static void observe(void *user, const struct rollout_view *view)
{
    struct pass *pass = user;
    struct last_look *last = map_get(&pass->last_looks, view->uid);
    if (!last) {
        last = arena_take(&pass->arena, sizeof *last);
        map_put(&pass->last_looks, arena_strdup(&pass->arena, view->uid), last);
    }
    *last = (struct last_look){ view->now, view->pod_count,
                                json_int(view->json, "metadata.generation", 0) };
    observation_log_update(pass->log, view);
}

static void forget(void *user, const char *uid)
{
    observation_log_end(((struct pass *)user)->log, uid);
}

static void note_action(struct pass *pass, const struct recorded *entry)
{
    cJSON *json = json_parse(entry->line.at, entry->line.len);
    const char *uid = json_string(json, "uid"), *text = json_string(json, "text");
    if (uid && text)
        observation_log_note(pass->log, uid, entry->at, text);
    cJSON_Delete(json);
}

/* Where not even a tick was recorded the steps grow, so that a long silence costs little. */
static void pass_time(struct workload_list *workloads, millis from, millis until)
{
    for (millis now = from; workload_list_due(workloads);) {
        millis overdue = now - from - RECORDING_TICK;
        now = MAX(workload_list_due(workloads), now + MAX(overdue, 1));
        if (now >= until)
            return;
        workload_list_refresh(workloads, now, SIZE_MAX);
    }
}

void first_pass_run(const struct recording *recording, const struct scope *scope,
                    struct observation_log *log)
{
    struct pass pass = { recording, log, .ending = false };
    struct store *store = store_new();
    recording_prepare(store);
    struct workload_list *workloads = workload_list_new(store, scope);
    workload_list_set_observer(workloads,
                               &(struct observer){ recall, observe, forget, next_look, &pass });
    count_busy_intervals(&pass);
    for (size_t i = 0; i < recording->count; i++) {
        const struct recorded *entry = &recording->entries[i];
        recording_move(recording, store, i, i + 1);
        if (entry->type == RECORDED_ACTION)
            note_action(&pass, entry);
        if (i + 1 < recording->count && entry[1].at > entry->at) {
            workload_list_refresh(workloads, entry->at, SIZE_MAX);
            pass_time(workloads, entry->at, entry[1].at);
        }
    }
    pass.ending = true;
    workload_list_doubt_all(workloads);
    workload_list_refresh(workloads, recording->end, SIZE_MAX);
    workload_list_free(workloads);
    store_free(store);
    map_free(&pass.last_looks);
    arena_free(&pass.arena);
}
