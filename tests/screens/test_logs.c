#include "api/session/log_follow.h"
#include "tests/screens/fake_logs.h"
#include "tests/screens/shop.h"

/* The pod prints a line, so many milliseconds ago. */
static void say(struct session *stage, const char *pod, millis ago, const char *text)
{
    struct log_handler *handler = &log_of(stage, pod)->handler;
    millis at = stage->now - ago;
    handler->line(handler->user, arena_printf(&stage->arena, "%.19s.%03d000000Z %s",
                                              chrono_time(at).text, (int)(at % SECOND), text));
}

static void end(struct session *stage, const char *pod, const char *problem)
{
    struct log_handler *handler = &log_of(stage, pod)->handler;
    struct error why = { 0 };
    if (problem)
        error_set(&why, ERR_FAILED, "%s", problem);
    handler->end(handler->user, &why);
}

static void expect_order(struct session *stage, const char *upper, const char *lower)
{
    const char *text = draw(stage), *first = strstr(text, upper);
    if (!first || !strstr(first, lower))
        fail_msg("no \"%s\" above \"%s\" in\n%s", upper, lower, text);
}

/* Revision 2 of web has these pods, which run, and revision 1 has those. */
static void roll(struct session *stage, int new, int old)
{
    shop_deployment(stage, "web", WARMING);
    stage_load(stage, RES_PODS);
    shop_set(stage, "web", 1, old, old, LONG_AGO, NULL);
    shop_set(stage, "web", 2, new, new, JUST_NOW, NULL);
    draw(stage);
}

static void put_pod(struct session *stage, int restarts, const char *proxy)
{
    put(stage, RES_PODS,
        "{'metadata':{'name':'web-r2-p0','uid':'web-r2-p0','namespace':'shop',"
        "'ownerReferences':[{'uid':'web-r2','controller':true}]},"
        "'spec':{'nodeName':'node-1','containers':[{'name':'proxy'},{'name':'app'}]},"
        "'status':{'phase':'Running','containerStatuses':[{'name':'proxy','state':{%s}},"
        "{'name':'app','ready':true,'restartCount':%d,'state':{'running':{'startedAt':'" JUST_NOW
        "'}}}]}}",
        proxy, restarts);
    draw(stage);
}

static void test_it_starts_at_the_main_container_unless_another_is_at_fault(void **state)
{
    struct session *stage = *state;
    roll(stage, 1, 1);
    put_pod(stage, 0, "'running':{}");
    press(stage, "l");
    assert_string_equal(stage->log.request, "web-r2-p0 app current");
    press(stage, "\033");
    put_pod(stage, 0, "'terminated':{'exitCode':137,'reason':'OOMKilled'}");
    press(stage, "l");
    assert_string_equal(stage->log.request, "web-r2-p0 proxy current");
}

static void test_merged_lines_are_in_the_order_of_time(void **state)
{
    struct session *stage = *state;
    roll(stage, 2, 3);
    press(stage, "lm");
    assert_int_equal(logs_being_read(stage), 2);
    say(stage, "web-r2-p0", 3000, "first");
    say(stage, "web-r2-p0", 1000, "third");
    say(stage, "web-r2-p1", 1500, "second");
    expect_order(stage, "p0 first", "p1 second");
    expect_order(stage, "p1 second", "p0 third");
    expect(stage, "revision 2 › app");
    press(stage, "t");
    expect(stage, "11:59:58.500 p1 second");
    end(stage, "web-r2-p1", "no route to the node");
    expect(stage, "✗ p1: no route to the node");
    expect(stage, "p0 third");
    press(stage, "m");
    assert_int_equal(logs_being_read(stage), 1);
}

static void test_many_pods_are_sampled_and_new_ones_take_free_places(void **state)
{
    struct session *stage = *state;
    roll(stage, 30, 0);
    press(stage, "lm");
    expect(stage, "sample: 8 of 30 pods");
    assert_int_equal(logs_being_read(stage), FOLLOW_PODS);
    say(stage, "web-r2-p0", 0, "last words");
    end(stage, "web-r2-p0", NULL);
    store_remove(stage->store, "web-r2-p0");
    expect(stage, "sample: 8 of 29 pods");
    say(stage, "web-r2-p8", 0, "hello");
    expect_order(stage, "p0 last words", "p8 hello");
    press(stage, "\033");
    assert_int_equal(logs_being_read(stage), 0);
}

static void test_a_log_goes_on_after_a_lost_stream_and_a_restart(void **state)
{
    struct session *stage = *state;
    roll(stage, 1, 0);
    put_pod(stage, 0, "'running':{}");
    press(stage, "l");
    say(stage, "web-r2-p0", 200, "once");
    end(stage, "web-r2-p0", "the connection was reset");
    expect(stage, "the connection was reset");
    assert_int_equal(stage->lasts, SECOND);
    stage->now += SECOND;
    expect(stage, "● following");
    assert_int_equal(last_log_request.since, stage->now - 1200);
    say(stage, "web-r2-p0", 1200, "once");
    say(stage, "web-r2-p0", 1100, "crash");
    assert_null(strstr(strstr(draw(stage), "once") + 1, "once"));
    end(stage, "web-r2-p0", NULL);
    put_pod(stage, 1, "'running':{}");
    say(stage, "web-r2-p0", 0, "again");
    expect_order(stage, "crash", "the container has restarted");
    expect_order(stage, "the container has restarted", "again");
}

static void test_a_scrolled_view_holds_still_as_earlier_lines_arrive(void **state)
{
    struct session *stage = *state;
    roll(stage, 2, 0);
    press(stage, "lm");
    for (int i = 100; i > 0; i--)
        say(stage, "web-r2-p0", i, arena_printf(&stage->arena, "line %d.", i));
    expect(stage, "line 1.");
    press(stage, "kkk");
    for (int i = 50; i > 0; i--)
        say(stage, "web-r2-p1", SECOND + i, "earlier");
    expect(stage, "line 4.");
    expect_no(stage, "line 3.");
}

static void test_a_search_finds_only_what_is_shown(void **state)
{
    struct session *stage = *state;
    roll(stage, 1, 0);
    press(stage, "l");
    say(stage, "web-r2-p0", 2, "a TimeOut here");
    say(stage, "web-r2-p0", 1, "all is well with password=HUSH");
    press(stage, "/timeout\r");
    expect(stage, "/timeout: 1 of 2 lines");
    expect_no(stage, "all is well");
    assert_int_equal(cell_of(stage, "TimeOut")->paint, PAINT_BADGE);
    assert_int_equal(cell_of(stage, "here")->paint, PAINT_TEXT);
    press(stage, "\033");
    expect(stage, "password=[hidden]");
    press(stage, "/HUSH\r");
    expect(stage, "No line has that text");
    press(stage, "V");
    expect(stage, "password=HUSH");
    press(stage, "\033\033");
    expect(stage, "Rollouts");
}

static void read_both_sides(struct session *stage)
{
    expect(stage, "Reading the logs");
    for (int i = 9; i > 0; i--) {
        say(stage, "web-r2-p0", i * SECOND, "served 7");
        say(stage, "web-r2-p0", i * SECOND, "ERROR payment 12 failed: \033[2Jtoken=HUSH");
    }
    end(stage, "web-r2-p0", NULL);
    for (int i = 60; i > 0; i--)
        say(stage, "web-r1-p0", i * SECOND, "served 8");
    end(stage, "web-r1-p0", NULL);
    end(stage, "web-r1-p1", "no route to the node");
}

static void test_one_key_compares_new_and_old(void **state)
{
    struct session *stage = *state;
    roll(stage, 1, 2);
    press(stage, "D");
    read_both_sides(stage);
    expect(stage, "✗ 1 kind of line is new or far more frequent (1 error)");
    expect_beside(stage, "ERROR payment * failed: token=[hidden]", "new        9     0");
    expect_beside(stage, "served *", "same       9    60");
    expect(stage, "web-r1-p1 could not be read: no route");
    expect(stage, "ERROR payment 12 failed: token=[hidden]");
    press(stage, "V");
    expect(stage, "ERROR payment 12 failed: token=HUSH");
    press(stage, "j");
    expect(stage, "served 7");
    for (stage->width = 30; stage->width < 90; stage->width += 7)
        for (stage->height = 8; stage->height < 30; stage->height++)
            expect(stage, "1 kind of line");
    roll(stage, 1, 0);
    press(stage, "r");
    expect(stage, "so this comparison stays");
    expect(stage, "payment * failed");
}

static void test_with_no_old_pod_nothing_is_called_new(void **state)
{
    struct session *stage = *state;
    roll(stage, 1, 0);
    press(stage, "D");
    say(stage, "web-r2-p0", 1, "ERROR 1");
    end(stage, "web-r2-p0", NULL);
    expect(stage, "! Not compared: no old pod is left");
    expect_beside(stage, "ERROR *", "unknown     1     ?");
}

static void test_leaving_a_comparison_stops_its_reading(void **state)
{
    struct session *stage = *state;
    roll(stage, 9, 9);
    press(stage, "lcD");
    assert_int_equal(logs_being_read(stage), 1 + 5);
    assert_string_equal(log_of(stage, "web-r2-p4")->request, "web-r2-p4 proxy current");
    press(stage, "\033");
    assert_int_equal(logs_being_read(stage), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_SHOP(test_it_starts_at_the_main_container_unless_another_is_at_fault),
        IN_EMPTY_SHOP(test_merged_lines_are_in_the_order_of_time),
        IN_EMPTY_SHOP(test_many_pods_are_sampled_and_new_ones_take_free_places),
        IN_EMPTY_SHOP(test_a_log_goes_on_after_a_lost_stream_and_a_restart),
        IN_EMPTY_SHOP(test_a_scrolled_view_holds_still_as_earlier_lines_arrive),
        IN_EMPTY_SHOP(test_a_search_finds_only_what_is_shown),
        IN_EMPTY_SHOP(test_one_key_compares_new_and_old),
        IN_EMPTY_SHOP(test_with_no_old_pod_nothing_is_called_new),
        IN_EMPTY_SHOP(test_leaving_a_comparison_stops_its_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
