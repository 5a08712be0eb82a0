#include <stdlib.h>
#include <string.h>

#include "api/sys/file.h"
#include "core/base/text.h"
#include "core/record/first_pass.h"
#include "core/record/playback.h"
#include "core/store/log_tail.h"
#include "tests/support/fixture.h"

#define START ((millis)1800000000 * SECOND)

static const struct scope everything;

struct player {
    struct buf text;
    struct recording recording;
    struct store *store;
    struct workload_list *workloads;
    struct playback *playback;
};

static void parse(struct player *player)
{
    struct span text = { player->text.data, player->text.len };
    assert_true(recording_parse(&player->recording, "test", text, &(struct error){ 0 }));
}

static void rewind_player(struct player *player)
{
    playback_free(player->playback);
    workload_list_free(player->workloads);
    store_free(player->store);
    player->store = store_new();
    player->workloads = workload_list_new(player->store, &everything);
    player->playback =
        playback_new(&player->recording, &everything, player->store, player->workloads);
}

static void close_player(struct player *player)
{
    playback_free(player->playback);
    workload_list_free(player->workloads);
    store_free(player->store);
    recording_free(&player->recording);
    buf_free(&player->text);
}

static void describe_workload(struct buf *out, const struct row *row,
                              const struct rollout_view *view)
{
    const struct story *story = view->observations->story;
    buf_printf(out, "%s %s %d stable %lld, %s\n", row->name, state_name(row->state), row->cause,
               (long long)row->stable_revision, view->message);
    for (size_t i = 0; story && i < story->note_count; i++)
        buf_printf(out, "%lld %s\n", (long long)story->notes[i].at, story->notes[i].text);
    for (size_t i = 0; story && i < story->sample_count; i++)
        buf_printf(out, "%lld:%d ", (long long)story->samples[i].at,
                   story->samples[i].new_available);
}

static char *describe(const struct store *store, const struct workload_list *workloads, millis now)
{
    struct buf out = { 0 };
    struct arena arena = { 0 };
    RESOURCE_EACH (id) {
        uint64_t sum = 0;
        for (const struct object *object = store_first(store, id); object; object = object->next)
            sum ^= object->version;
        buf_printf(&out, "%s %d %d %llx\n", id->name, store_loaded(store, id),
                   store_sync(store, id), (unsigned long long)sum);
    }
    for (size_t i = 0; i < workload_list_count(workloads); i++) {
        const struct row *row = workload_list_row(workloads, i);
        describe_workload(&out, row, workload_list_view(workloads, row->uid, &arena, now));
    }
    arena_free(&arena);
    return out.data;
}

/* What a list with its own observations holds at each entry's moment, if it misses nothing. */
static char **watch_live(const struct recording *recording)
{
    char **seen = (char **)xcalloc(recording->count, sizeof *seen);
    struct store *store = store_new();
    struct workload_list *workloads = workload_list_new(store, &everything);
    recording_prepare(store);
    for (size_t i = 0; i < recording->count; i++) {
        const struct recorded *entry = &recording->entries[i];
        while (workload_list_due(workloads) && workload_list_due(workloads) < entry->at)
            workload_list_refresh(workloads, workload_list_due(workloads), SIZE_MAX);
        recording_move(recording, store, i, i + 1);
        if (entry->type == RECORDED_ACTION) {
            cJSON *json = json_parse(entry->line.at, entry->line.len);
            workload_list_note(workloads, json_string(json, "uid"), entry->at,
                               json_string(json, "text"));
            cJSON_Delete(json);
        }
        if (recording_count_until(recording, entry->at) == i + 1) {
            workload_list_refresh(workloads, entry->at, SIZE_MAX);
            seen[i] = describe(store, workloads, entry->at);
        }
    }
    workload_list_free(workloads);
    store_free(store);
    return seen;
}

static void check_every_route(struct player *player)
{
    const struct recording *recording = &player->recording;
    parse(player);
    rewind_player(player);
    char **seen = watch_live(recording);
    uint64_t random = 1;
    for (size_t jump = 0, index = 0; jump < 300; jump++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        /* Far jumps, and short steps either way. */
        index += jump % 3 ? recording->count + (random >> 33) % 9 - 4 : random >> 33;
        index %= recording->count;
        millis moment = recording->entries[index].at;
        playback_seek(player->playback, moment);
        char *shown = describe(player->store, player->workloads, moment);
        assert_string_equal(shown, seen[recording_count_until(recording, moment) - 1]);
        free(shown);
    }
    for (size_t i = 0; i < recording->count; i++)
        free(seen[i]);
    free((void *)seen);
    close_player(player);
}

static void test_any_route_to_a_moment_shows_what_was_seen_live(void **state)
{
    static const char *const paths[] = { "tests/fixtures/format-1.rolltop",
                                         "tui/demo/shop.rolltop" };
    (void)state;
    for (size_t i = 0; i < COUNT(paths); i++) {
        struct player player = { 0 };
        assert_true(file_read(paths[i], 1 << 26, &player.text, &(struct error){ 0 }));
        check_every_route(&player);
    }
}

static void add(struct player *player, millis at, enum store_entry entry,
                const struct resource *resource, char *text)
{
    cJSON *item = fixture_json(text);
    recording_put_item(&player->text, at, entry, resource, item);
    cJSON_Delete(item);
    free(text);
}

static void add_workload(struct player *player, millis at, int generation, int wanted,
                         int available)
{
    add(player, at, ENTRY_PUT, RES_DEPLOYMENTS,
        xasprintf("{'metadata':{'name':'web','uid':'web','generation':%d},'spec':{'replicas':%d},"
                  "'status':{'observedGeneration':%d,'availableReplicas':%d}}",
                  generation, wanted, generation, available));
}

static void begin_web(struct player *player, int pods)
{
    static const char owned[] = "{'metadata':{'name':'%s%d','uid':'%s%d',"
                                "'ownerReferences':[{'uid':'%s','controller':true}]},"
                                "'status':{'conditions':[{'type':'Ready','status':'True'}]}}";
    recording_put_header(&player->text, "test", NULL, START);
    add_workload(player, START, 1, pods, 0);
    add(player, START, ENTRY_PUT, RES_REPLICA_SETS, xasprintf(owned, "set", 0, "set", 0, "web"));
    for (int i = 0; i < pods; i++)
        add(player, START, ENTRY_PUT, RES_PODS, xasprintf(owned, "pod", i, "pod", i, "set0"));
    RESOURCE_EACH (id) {
        recording_put_loaded(&player->text, START + 1, id);
        recording_put_sync(&player->text, START + 1, id, SYNC_LIVE, NULL);
    }
}

/* Its story outgrows what is kept, its feed fails for a time, and it is deleted and comes back. */
static void test_any_route_through_a_long_story(void **state)
{
    struct player player = { 0 };
    (void)state;
    begin_web(&player, 2);
    for (int i = 1; i < 700; i++) {
        if (i == 600)
            add(&player, START + i * SECOND, ENTRY_DELETE, RES_DEPLOYMENTS,
                xstrdup("{'metadata':{'name':'web','uid':'web'}}"));
        else if (i % 50 < 2)
            recording_put_sync(&player.text, START + i * SECOND, RES_PODS,
                               i % 50 ? SYNC_LIVE : SYNC_STALE, NULL);
        else
            add_workload(&player, START + i * SECOND, i / 3, i / 3, i);
    }
    check_every_route(&player);
}

static void test_going_back_to_a_deleted_pod_finds_its_log(void **state)
{
    struct player player = { 0 };
    struct arena arena = { 0 };
    (void)state;
    begin_web(&player, 1);
    add(&player, START + 2, ENTRY_PUT, RES_LOG_TAILS,
        xstrdup("{'metadata':{'name':'app','uid':'pod0/app','ownerReferences':"
                "[{'uid':'pod0','controller':true}]},'line':'panic'}"));
    add(&player, START + 3, ENTRY_DELETE, RES_PODS,
        xstrdup("{'metadata':{'name':'pod0','uid':'pod0'}}"));
    parse(&player);
    rewind_player(&player);
    playback_seek(player.playback, START + 2);
    playback_seek(player.playback, START + 3);
    assert_null(store_get(player.store, "pod0"));
    playback_seek(player.playback, START + 2);
    assert_string_equal(
        log_tail_get(&arena, player.store, store_get(player.store, "pod0"), "app").line, "panic");
    arena_free(&arena);
    close_player(&player);
}

/* Each change alters what is available, so each look leaves one sample. */
static void test_only_a_large_workload_is_looked_at_less_often(void **state)
{
    enum { CHANGES = 2000, SCALED = 777 };
    static const struct {
        const char *why;
        int pods;
        millis apart;
        size_t least, most;
    } cases[] = {
        { "small", 20, 100, CHANGES, CHANGES + 1 },
        { "large", 3000, 100, 20, 100 },
        { "large, and changing slowly", 3000, 9 * SECOND, 20, 100 },
    };
    (void)state;
    for (size_t row = 0; row < COUNT(cases); row++) {
        struct player player = { 0 };
        struct observation_log log = { 0 };
        int pods = cases[row].pods;
        begin_web(&player, pods);
        for (int i = 1; i <= CHANGES; i++)
            add_workload(&player, START + i * cases[row].apart, 1 + (i >= SCALED),
                         pods + (i >= SCALED), i);
        parse(&player);
        first_pass_run(&player.recording, &everything, &log);
        const struct observations *seen = observation_log_latest(&log, "web");
        size_t looks = seen->story->sample_count;
        if (looks < cases[row].least || looks > cases[row].most)
            fail_msg("%s: %zu looks", cases[row].why, looks);
        assert_int_equal(seen->scaled_at, START + SCALED * cases[row].apart);
        assert_int_equal(seen->sample.old_available, CHANGES);
        observation_log_free(&log);
        close_player(&player);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_route_to_a_moment_shows_what_was_seen_live),
        cmocka_unit_test(test_any_route_through_a_long_story),
        cmocka_unit_test(test_going_back_to_a_deleted_pod_finds_its_log),
        cmocka_unit_test(test_only_a_large_workload_is_looked_at_less_often),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
