#include "core/base/text.h"
#include "core/record/recording.h"
#include "tests/support/fixture.h"

#define START ((millis)1767362400000)

struct step {
    millis second;
    enum sync sync; /* SYNC_UNASKED for a tick */
};

/* The state of the pods at each second in which it changes. */
static void trace(const struct step *steps, struct buf *out)
{
    static const char *const words[] = { [SYNC_LIVE] = "live",
                                         [SYNC_POLLING] = "polling",
                                         [SYNC_STALE] = "stale",
                                         [SYNC_FORBIDDEN] = "forbidden" };
    struct buf text = { 0 };
    recording_put_header(&text, "c", "n", START);
    for (const struct step *step = steps; step->second || step->sync; step++) {
        if (step->sync)
            recording_put_sync(&text, START + step->second * SECOND, RES_PODS, step->sync, NULL);
        else
            recording_put_tick(&text, START + step->second * SECOND);
    }
    struct recording recording;
    assert_true(recording_parse(&recording, "r", (struct span){ text.data, text.len },
                                &(struct error){ 0 }));
    struct store *store = store_new();
    size_t applied = 0;
    for (millis now = START; now <= recording.end; now += SECOND) {
        enum sync before = store_sync(store, RES_PODS);
        size_t count = recording_count_until(&recording, now);
        recording_move(&recording, store, applied, count);
        applied = count;
        if (store_sync(store, RES_PODS) != before)
            buf_printf(out, "%s%d %s", out->len ? ", " : "", (int)((now - START) / SECOND),
                       words[store_sync(store, RES_PODS)]);
    }
    store_free(store);
    recording_free(&recording);
    buf_free(&text);
}

static void test_a_gap_plays_as_stale(void **state)
{
    static const struct {
        const char *why;
        struct step steps[6];
        const char *want;
    } cases[] = {
        { "a late tick is no gap", { { 0, SYNC_LIVE }, { 15, 0 }, { 25, 0 } }, "0 live" },
        { "the link survived",
          { { 0, SYNC_POLLING }, { 100, 0 }, { 110, 0 } },
          "0 polling, 10 stale, 106 polling" },
        { "the recorder noticed",
          { { 0, SYNC_LIVE }, { 100, SYNC_STALE }, { 101, SYNC_LIVE }, { 110, 0 } },
          "0 live, 10 stale, 101 live" },
        { "its probe failed",
          { { 0, SYNC_LIVE }, { 100, 0 }, { 105, SYNC_STALE }, { 110, 0 } },
          "0 live, 10 stale" },
        { "it ends on waking", { { 0, SYNC_LIVE }, { 100, 0 } }, "0 live, 10 stale" },
        { "it sleeps again",
          { { 0, SYNC_LIVE }, { 100, 0 }, { 200, 0 }, { 210, 0 } },
          "0 live, 10 stale, 206 live" },
        { "what was not live stays as it was",
          { { 0, SYNC_FORBIDDEN }, { 100, 0 }, { 110, 0 } },
          "0 forbidden" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct buf got = { 0 };
        trace(cases[i].steps, &got);
        if (!text_is(got.data, cases[i].want))
            fail_msg("%s: got %s", cases[i].why, got.data);
        buf_free(&got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_a_gap_plays_as_stale) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
