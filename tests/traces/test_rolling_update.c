/* rolling-update on a fake clock. */
#include <string.h>

#include "core/base/text.h"
#include "core/ops/rolling_update/update_marks.h"
#include "tests/support/controller_model.h"

static void assert_alone(struct cluster *cluster, const char *name, const char *image, int count)
{
    model_settle(cluster);
    const cJSON *only = model_find(cluster->controllers, name);
    assert_non_null(only);
    assert_int_equal(cJSON_GetArraySize(cluster->controllers), 1);
    assert_null(json_first(json_get(only, "metadata.annotations")));
    assert_null(json_member(json_get(only, "spec.selector"), MARK_RENAME));
    assert_int_equal(cJSON_GetArraySize(cluster->pods), count);
    JSON_EACH (pod, cluster->pods) {
        assert_string_equal(model_image(pod), image);
        assert_true(text_is(model_owner(pod), model_uid(only)));
    }
    assert_int_equal(cluster->least_available, MIN(count, COUNT_OF_PODS));
}

static const char *manifest(struct arena *arena, const char *more)
{
    cJSON *tree = fixture_json(arena_printf(
        arena,
        "{'metadata':{'name':'next'},'spec':{%s'template':{'metadata':{'labels':{'app':'web',"
        "'v':'2'}},'spec':{'containers':[{'name':'app','image':'v2'}]}}}}",
        more));
    const char *text = json_print_in(arena, tree);
    cJSON_Delete(tree);
    return text;
}

static void stopped_after_any_request_it_ends_the_same(void **state)
{
    (void)state;
    struct arena arena = { 0 };
    const struct update_request requests[] = {
        { .image = "v2" },
        { .image = "v2", .new_name = "next" },
        { .manifest = manifest(&arena, ""), .new_name = "next" },
    };
    for (size_t i = 0; i < 2 * COUNT(requests); i++) {
        int stop = 0;
        for (bool ended = false; !ended;) {
            struct cluster cluster = model_new(i % 2);
            ended = model_run(&cluster, requests[i / 2], ++stop);
            assert_true(model_run(&cluster, requests[i / 2], NEVER));
            if (cluster.result.code)
                fail_msg("case %zu, stopped at %d: %s", i, stop, cluster.result.message);
            assert_alone(&cluster, text_or(requests[i / 2].new_name, "web"), "v2", COUNT_OF_PODS);
            assert_int_equal(cluster.most_pods, COUNT_OF_PODS + 1);
            assert_int_equal(cluster.born, 2 * COUNT_OF_PODS);
            model_free(&cluster);
        }
        assert_true(stop > 30);
    }
    arena_free(&arena);
}

static void it_can_be_reversed_from_any_request_until_the_rename(void **state)
{
    (void)state;
    int reversed = 0, too_late = 0;
    for (int stop = 1; !too_late; stop++) {
        struct cluster cluster = model_new(stop % 2);
        assert_false(model_run(&cluster, (struct update_request){ .image = "v2" }, stop));
        model_run(&cluster, (struct update_request){ .rollback = true }, NEVER);
        reversed += !cluster.result.code;
        too_late += text_contains(cluster.result.message, "replaced already");
        if (!too_late)
            assert_alone(&cluster, "web", "v1", COUNT_OF_PODS);
        model_free(&cluster);
    }
    assert_true(reversed > 30);
}

static void a_reversal_can_be_stopped_and_finished_or_turned_round(void **state)
{
    (void)state;
    bool ended = false;
    for (int stop = 2; !ended; stop++) {
        struct cluster cluster = model_new(false);
        bool back = stop % 2;
        assert_false(model_run(&cluster, (struct update_request){ .image = "v2" }, 60));
        assert_in_range(json_count(model_find(cluster.controllers, "web"), "spec.replicas", 0), 1,
                        2);
        ended = model_run(&cluster, (struct update_request){ .rollback = true }, stop / 2);
        model_run(&cluster,
                  (struct update_request){ .rollback = back, .image = back ? NULL : "v2" }, NEVER);
        assert_alone(&cluster, "web", back ? "v1" : "v2", COUNT_OF_PODS);
        model_free(&cluster);
    }
}

static void a_lost_reply_or_a_server_error_at_any_request_is_survived(void **state)
{
    (void)state;
    bool reached = true;
    for (int at = 2; reached; at++) {
        struct cluster cluster = model_new(false);
        cluster.fail_at = at / 2;
        cluster.fail_with = at % 2 ? 503 : 0;
        model_run(&cluster, (struct update_request){ .image = "v2" }, NEVER);
        assert_string_equal(cluster.result.message, "rc/web is updated, with 3 pods");
        assert_alone(&cluster, "web", "v2", COUNT_OF_PODS);
        reached = cluster.requests >= cluster.fail_at;
        model_free(&cluster);
    }
}

static void each_pod_waits_for_min_ready_and_then_the_period(void **state)
{
    (void)state;
    struct cluster cluster = model_new(false);
    fixture_set(cluster.controllers->child, "spec.minReadySeconds", "30");
    /* The timeout is for each wait, not for the whole. */
    model_run(&cluster,
              (struct update_request){
                  .image = "v2", .new_name = "next", .period = MINUTE, .timeout = 40 * SECOND },
              NEVER);
    assert_string_equal(buf_text(&cluster.scales), "+1@0 -2@91 +2@91 -1@182 +3@182 -0@274 ");
    assert_alone(&cluster, "next", "v2", COUNT_OF_PODS);
    model_free(&cluster);
}

static void a_file_may_change_the_count(void **state)
{
    (void)state;
    struct arena arena = { 0 };
    for (int count = 0; count <= 5; count++) {
        struct cluster cluster = model_new(true);
        const char *text = manifest(&arena, arena_printf(&arena, "'replicas':%d,", count));
        model_run(&cluster, (struct update_request){ .manifest = text, .new_name = "next" }, NEVER);
        assert_alone(&cluster, "next", "v2", count);
        model_free(&cluster);
    }
    arena_free(&arena);
}

static void a_pod_that_is_never_ready_times_out_and_costs_no_old_pod(void **state)
{
    (void)state;
    struct cluster cluster = model_new(false);
    model_run(&cluster,
              (struct update_request){ .image = "bad", .new_name = "next", .timeout = 20 * SECOND },
              NEVER);
    assert_int_equal(cluster.result.code, ERR_TIMEOUT);
    assert_true(text_contains(cluster.result.message, "20s waiting for pod 1 of rc/next"));
    assert_int_equal(cluster.now - START, 20 * SECOND);
    model_run(&cluster, (struct update_request){ .rollback = true, .period = MINUTE }, NEVER);
    assert_string_equal(buf_text(&cluster.scales), "+1@0 -0@20 ");
    assert_alone(&cluster, "web", "v1", COUNT_OF_PODS);
    model_free(&cluster);
}

static void a_broken_release_can_be_replaced_and_returned_to(void **state)
{
    (void)state;
    struct cluster cluster = model_new(false);
    cJSON *old = cluster.controllers->child;
    fixture_set(old, "spec.template.spec.containers", "[{'name':'app','image':'bad'}]");
    while (cluster.pods->child)
        cJSON_DeleteItemFromArray(cluster.pods, 0);
    model_settle(&cluster);
    model_run(&cluster, (struct update_request){ .image = "bad", .pull_policy = "Always" }, NEVER);
    assert_int_equal(cluster.result.code, ERR_TIMEOUT);
    model_run(&cluster, (struct update_request){ .rollback = true }, NEVER);
    assert_string_equal(cluster.result.message, "rc/web is back as it was, with 3 pods");
    model_run(&cluster, (struct update_request){ .image = "v2" }, NEVER);
    assert_string_equal(cluster.result.message, "rc/web is updated, with 3 pods");
    assert_int_equal(cluster.most_pods, COUNT_OF_PODS + 1);
    model_free(&cluster);
}

static void marks_that_kubectl_left_behind_are_not_believed(void **state)
{
    (void)state;
    struct cluster cluster = model_new(false);
    fixture_set(cluster.controllers->child, "metadata.annotations",
                "{'" MARK_NEXT "':'web-gone','" MARK_ORIGINAL "':'9'}");
    model_run(&cluster, (struct update_request){ .image = "bad" }, NEVER);
    model_run(&cluster, (struct update_request){ .rollback = true }, NEVER);
    assert_alone(&cluster, "web", "v1", COUNT_OF_PODS);
    model_free(&cluster);
}

static void the_marks_of_a_rename_read_as_first_written(void **state)
{
    (void)state;
    struct cluster cluster = model_new(false);
    cJSON *old = cluster.controllers->child;
    JSON_EACH (pod, cluster.pods)
        model_set_owner(&cluster, pod, NULL);
    fixture_set(old, "metadata.annotations", "{'rolltop/rename':'3'}");
    fixture_set(old, "spec.replicas", "0");
    fixture_set(old, "spec.selector.rolltop/rename", "'pending'");
    fixture_set(old, "spec.template.metadata.labels.rolltop/rename", "'pending'");
    model_run(&cluster, (struct update_request){ .image = "v1" }, NEVER);
    assert_alone(&cluster, "web", "v1", COUNT_OF_PODS);
    assert_int_equal(cluster.born, COUNT_OF_PODS);
    model_free(&cluster);
}

/* Just before the selector changes: a pod from the old template, a bare pod, and someone else's. */
static void slip_pods_in(struct cluster *cluster, const struct request *request)
{
    if (!strstr(request->body, "/spec/selector/deployment"))
        return;
    cJSON *pods[3];
    for (size_t i = 0; i < COUNT(pods); i++) {
        pods[i] = model_add_pod(cluster, cluster->controllers->child);
        fixture_set(pods[i], "metadata.labels", "{'app':'web','v':'1'}");
    }
    fixture_set(pods[1], "metadata", "{'name':'bare','uid':'b','labels':{'app':'web','v':'1'}}");
    fixture_set(pods[2], "metadata.name", "'theirs'");
    fixture_set(pods[2], "metadata.ownerReferences", "[{'uid':'other','controller':true}]");
}

static void only_its_own_orphans_are_removed(void **state)
{
    (void)state;
    struct cluster cluster = model_new(false);
    cluster.before_write = slip_pods_in;
    model_run(&cluster, (struct update_request){ .image = "v2" }, NEVER);
    static const char *const spared[] = { "bare", "theirs" };
    for (size_t i = 0; i < COUNT(spared); i++) {
        cJSON *pod = model_find(cluster.pods, spared[i]);
        assert_non_null(pod);
        cJSON_Delete(cJSON_DetachItemViaPointer(cluster.pods, pod));
    }
    assert_alone(&cluster, "web", "v2", COUNT_OF_PODS);
    model_free(&cluster);
}

static void edit_every_other_time(struct cluster *cluster, const struct request *request)
{
    (void)request;
    if (cluster->made++ % 2)
        JSON_EACH (controller, cluster->controllers)
            json_set(controller, "metadata.generation",
                     cJSON_CreateNumber(json_count(controller, "metadata.generation", 0) + 1));
}

static void conflicts_are_retried(void **state)
{
    (void)state;
    struct cluster cluster = model_new(false);
    cluster.before_write = edit_every_other_time;
    model_run(&cluster, (struct update_request){ .image = "v2" }, NEVER);
    assert_int_equal(cluster.result.code, ERR_NONE);
    assert_alone(&cluster, "web", "v2", COUNT_OF_PODS);
    model_free(&cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stopped_after_any_request_it_ends_the_same),
        cmocka_unit_test(it_can_be_reversed_from_any_request_until_the_rename),
        cmocka_unit_test(a_reversal_can_be_stopped_and_finished_or_turned_round),
        cmocka_unit_test(a_lost_reply_or_a_server_error_at_any_request_is_survived),
        cmocka_unit_test(each_pod_waits_for_min_ready_and_then_the_period),
        cmocka_unit_test(a_file_may_change_the_count),
        cmocka_unit_test(a_pod_that_is_never_ready_times_out_and_costs_no_old_pod),
        cmocka_unit_test(a_broken_release_can_be_replaced_and_returned_to),
        cmocka_unit_test(marks_that_kubectl_left_behind_are_not_believed),
        cmocka_unit_test(the_marks_of_a_rename_read_as_first_written),
        cmocka_unit_test(only_its_own_orphans_are_removed),
        cmocka_unit_test(conflicts_are_retried),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
