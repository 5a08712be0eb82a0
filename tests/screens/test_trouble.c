/* Trouble is always in view, and the selection follows it only while nobody is about to act. */
#include "tests/screens/shop.h"

#define ARN "arn:aws:eks:eu-west-1:123456789012:cluster/acme-commerce-prod"

enum { SEEDS = 25, STEPS = 40, MOST_WORKLOADS = 30 };

static unsigned roll(uint64_t *seed, unsigned sides)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*seed >> 33) % sides;
}

/* The sum of the counts that follow a cross in the first line of the text. */
static int crossed_count(const char *text)
{
    int sum = 0;
    const char *end = text + strcspn(text, "\n");
    for (const char *at = text; (at = strstr(at, "✗ ")) && at < end;)
        sum += (int)strtol(at += strlen("✗ "), NULL, 10);
    return sum;
}

/* The sum of the numbers in the flag on the list's border. */
static int flagged_count(const char *border)
{
    const char *at = strstr(border, "✗");
    int sum = 0;
    for (char *end; at && (at = strpbrk(at, "0123456789")); at = end)
        sum += (int)strtol(at, &end, 10);
    return sum;
}

/* Each release here has two members, and a folded one stands for both. */
static void check_list(struct session *stage, int trouble, unsigned seed)
{
    const char *at = strstr(stage->text, "╭ Rollouts");
    if (!at)
        return;
    const char *border = arena_strndup(&stage->arena, at, strcspn(at, "\n"));
    int rows = 0, folded = 0;
    while ((at = strchr(at, '\n')) && text_starts(++at, "│")) {
        const char *line = arena_strndup(&stage->arena, at, strcspn(at, "\n"));
        bool crossed = strstr(line, "✗ Failing") || strstr(line, "✗ Paused");
        rows += crossed && !strstr(line, " rel");
        folded += crossed && strstr(line, "+ ");
    }
    int shown = flagged_count(border) + rows;
    if (trouble < shown + folded || trouble > shown + 2 * folded)
        fail_msg("seed %u: %d are in trouble, but the list tells of %d:\n%s", seed, trouble,
                 shown + folded, stage->text);
}

static void disturb(struct session *stage, uint64_t *dice)
{
    static const char *const keys[] = { "j",  "jjjjjjj", "k",  "G", "g",         "z",       "Z",
                                        "O",  "L",       "\t", "w", "/-1\r",     "/none\r", "t",
                                        "\r", "\033",    "?",  "m", "/health\r", "\033\033" };
    /* A notice lies over the last row, and the next key takes it away. */
    if (roll(dice, 3)) {
        press(stage, keys[roll(dice, COUNT(keys))]);
        press(stage, "\001");
        return;
    }
    stage->width = 8 + (int)roll(dice, roll(dice, 2) ? 80 : 200);
    stage->height = 1 + (int)roll(dice, 50);
}

static void test_a_failing_workload_is_signalled_at_any_size_scroll_and_filter(void **state)
{
    static const enum rollout rollouts[] = { UNPULLABLE, PAUSED_AND_DOWN, WARMING, FINISHED,
                                             FINISHED,   FINISHED,        PAUSED };
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        shop_open_empty(state);
        struct session *stage = *state;
        uint64_t dice = seed;
        snprintf(stage->context, sizeof stage->context, "%s", roll(&dice, 4) ? ARN : "prod");
        stage->read_only = roll(&dice, 2);
        stage->health.recording = roll(&dice, 2);
        bool bad[MOST_WORKLOADS] = { 0 };
        int count = 2 + (int)roll(&dice, MOST_WORKLOADS - 1), trouble = 0;
        for (int step = -count; step < STEPS; step++) {
            unsigned which = step < 0 ? (unsigned)(step + count) : roll(&dice, (unsigned)count);
            enum rollout rollout = rollouts[roll(&dice, COUNT(rollouts))];
            trouble -= bad[which];
            trouble += bad[which] = rollout == UNPULLABLE || rollout == PAUSED_AND_DOWN;
            shop_labelled(stage,
                          arena_printf(&stage->arena, "customer-notification-dispatcher-%u", which),
                          rollout,
                          which < 8 ? arena_printf(&stage->arena,
                                                   "'app.kubernetes.io/instance':'r%u'", which / 2)
                                    : "");
            if (step < 0)
                continue;
            disturb(stage, &dice);
            if (crossed_count(draw(stage)) != trouble)
                fail_msg("seed %u: %d are in trouble:\n%s", seed, trouble, stage->text);
            check_list(stage, trouble, seed);
        }
        stage_close(state);
    }
}

static int open_calm(void **state)
{
    shop_open_empty(state);
    for (int i = 0; i < 20; i++)
        shop_deployment(*state, arena_printf(&((struct session *)*state)->arena, "app-%d", i),
                        FINISHED);
    draw(*state);
    return 0;
}

static void test_the_header_keeps_what_tells_clusters_apart(void **state)
{
    struct session *stage = *state;
    snprintf(stage->context, sizeof stage->context, ARN);
    expect_beside(stage, "● live", "eu-west-1:…9012/acme-commerce-prod  shop  ✗ 1 failing");
    stage->width = 200;
    expect_beside(stage, "● live", ARN "  shop  ✗ 1 failing  ‖ 1 paused  ◐ 1 progressing");
}

static void test_no_pod_available_is_red_in_any_state(void **state)
{
    struct session *stage = *state;
    shop_deployment(stage, "app-3", WARMING);
    shop_deployment(stage, "app-7", PAUSED_AND_DOWN);
    expect_beside(stage, "● live", "✗ 1 down");
    expect_no(stage, "1 paused");
    assert_int_equal(cell_of(stage, "✗ Paused")->paint, PAINT_FAILING);
    expect(stage, "▸deploy/app-7");
    expect(stage, "✗ No pod is available.");
}

static void test_the_selection_follows_the_worst_until_a_key(void **state)
{
    struct session *stage = *state;
    shop_deployment(stage, "app-9", WARMING);
    expect(stage, "▸deploy/app-9");
    shop_deployment(stage, "app-8", UNPULLABLE);
    expect(stage, "▸deploy/app-8");
    shop_deployment(stage, "app-1", UNPULLABLE);
    expect(stage, "▸deploy/app-8");
    press(stage, "\t");
    shop_deployment(stage, "app-8", FINISHED);
    stage->steady += HOUR;
    expect(stage, "▸deploy/app-8");
    expect(stage, "in trouble: 1 above");
    press(stage, "w");
    expect(stage, "▸deploy/app-1 ");
    press(stage, "/healthy\r");
    expect(stage, "in trouble: 1 filtered out");
    press(stage, "w");
    expect(stage, "▸deploy/app-1 ");
    expect_no(stage, "match");
}

static void test_a_read_only_screen_follows_again_when_it_is_left_alone(void **state)
{
    struct session *stage = *state;
    stage->read_only = true;
    press(stage, "G");
    shop_deployment(stage, "app-4", UNPULLABLE);
    stage->steady += MINUTE - 1;
    expect(stage, "▸deploy/app-19");
    assert_int_equal(stage->lasts, 1);
    stage->steady += 1;
    expect(stage, "▸deploy/app-4");
}

static void test_a_key_meant_for_the_workload_before_does_nothing(void **state)
{
    struct session *stage = *state;
    shop_deployment(stage, "app-9", WARMING);
    draw(stage);
    stage->steady += MINUTE;
    shop_deployment(stage, "app-8", UNPULLABLE);
    draw(stage);
    stage->steady += 300;
    press(stage, "a");
    expect(stage, "The selection has just moved to deploy/app-8. Press a again");
    assert_int_equal(stage->run.started, 0);
    press(stage, "a");
    assert_string_equal(asked_text, "abort shop/app-8");
}

static void test_a_key_acts_once_the_move_could_be_seen(void **state)
{
    struct session *stage = *state;
    shop_deployment(stage, "app-8", UNPULLABLE);
    draw(stage);
    stage->steady += 2 * SECOND;
    press(stage, "a");
    assert_string_equal(asked_text, "abort shop/app-8");
}

static void test_the_list_can_be_ordered_by_change(void **state)
{
    struct session *stage = *state;
    put(stage, RES_DEPLOYMENTS,
        "{'metadata':{'name':'zebra','uid':'zebra','namespace':'shop','generation':1},"
        "'spec':{'replicas':0},'status':{'observedGeneration':1,'conditions':[{'type':'Progressing'"
        ",'status':'True',"
        "'reason':'NewReplicaSetAvailable','lastUpdateTime':'2026-03-04T11:59:58Z'}]}}");
    shop_deployment(stage, "app-8", UNPULLABLE);
    expect_no(stage, "zebra");
    press(stage, "O");
    expect(stage, "▸deploy/zebra");
    expect(stage, "latest change first");
    press(stage, "j");
    expect(stage, "▸deploy/app-8");
}

static void test_the_list_takes_the_room_that_other_panes_leave(void **state)
{
    struct session *stage = *state;
    stage->width = 120;
    stage->height = 40;
    expect(stage, "deploy/app-19");
    shop_set(stage, "app-0", 2, 30, 30, LONG_AGO, NULL);
    expect_no(stage, "deploy/app-19");
    press(stage, "\t\tL");
    expect(stage, "deploy/app-19");
    expect_no(stage, "Conditions");
    press(stage, "L");
    expect(stage, "Conditions");
}

static void test_copy_takes_the_whole_text(void **state)
{
    struct session *stage = *state;
    shop_deployment(stage, "customer-notification-dispatcher-email", UNPULLABLE);
    expect_beside(stage, "▸deploy/customer-", "…-email");
    press(stage, "Y");
    assert_string_equal(stage->screen->clipboard, "deploy/customer-notification-dispatcher-email");
    press(stage, "\tY");
    assert_non_null(strstr(stage->screen->clipboard, "no such tag"));
    assert_null(strchr(stage->screen->clipboard, '\033'));
    press(stage, "\t\tY");
    assert_string_equal(stage->screen->clipboard, "customer-notification-dispatcher-email-r2-p0");
}

static void test_a_recent_release_that_degrades_suggests_a_rollback(void **state)
{
    struct session *stage = *state;
    static const char *const lost =
        "{'metadata':{'name':'web','uid':'web','namespace':'shop','generation':1},"
        "'spec':{'replicas':3,%s},'status':{'observedGeneration':1,"
        "'replicas':3,'updatedReplicas':3,'availableReplicas':1,'conditions':[{'type':"
        "'Progressing','status':'True','reason':'NewReplicaSetAvailable',"
        "'lastUpdateTime':'2026-03-04T11:49:00Z'}]}}";
    put(stage, RES_DEPLOYMENTS, lost, shop_template(stage, "web", 2));
    shop_set(stage, "web", 1, 0, 0, LONG_AGO, NULL);
    shop_set(stage, "web", 2, 1, 1, "2026-03-04T11:48:00Z", NULL);
    expect(stage, "Degraded");
    expect(stage, "released 12m ago; u rolls back");
    stage->now += HOUR;
    expect_no(stage, "u rolls back");
}

#define IN_CALM(test) cmocka_unit_test_setup_teardown(test, open_calm, stage_close)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_failing_workload_is_signalled_at_any_size_scroll_and_filter),
        IN_SHOP(test_the_header_keeps_what_tells_clusters_apart),
        IN_CALM(test_no_pod_available_is_red_in_any_state),
        IN_CALM(test_the_selection_follows_the_worst_until_a_key),
        IN_CALM(test_a_read_only_screen_follows_again_when_it_is_left_alone),
        IN_CALM(test_a_key_meant_for_the_workload_before_does_nothing),
        IN_CALM(test_a_key_acts_once_the_move_could_be_seen),
        IN_CALM(test_the_list_can_be_ordered_by_change),
        IN_CALM(test_the_list_takes_the_room_that_other_panes_leave),
        IN_EMPTY_SHOP(test_copy_takes_the_whole_text),
        IN_EMPTY_SHOP(test_a_recent_release_that_degrades_suggests_a_rollback),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
