/* ReplicationControllers: one alone, and the two halves of a rolling update as one workload. */
#include "core/ops/rolling_update/update_marks.h"
#include "tests/support/scene.h"

#define REVERSING "web @" MARK_SOURCE " web-r2:web-r2", "web @" MARK_DESIRED " 2"

/* The old controller is web. If there are pods of revision 2, it is being updated to web-r2. */
static void build(cJSON *items, const char *pods)
{
    cJSON *old = scene_add_set(items, RES_REPLICATION_CONTROLLERS, 1, pods);
    fixture_set(old, "metadata.name", "'web'");
    fixture_set(old, "metadata.ownerReferences", "[]");
    if (scene_count(pods, 2, false)) {
        cJSON *next = scene_add_set(items, RES_REPLICATION_CONTROLLERS, 2, pods);
        fixture_set(next, "metadata.ownerReferences", "[]");
        scene_annotate(next, MARK_SOURCE, "web:web-r1");
        scene_annotate(next, MARK_DESIRED, "2");
    }
    scene_add_pods(items, pods, NULL);
}

static void test_views(void **state)
{
    /* clang-format off */
    static const struct view_case cases[] = {
        { "alone and ready",
          { .pods = "1 1" }, STATE_HEALTHY, 1, "2 of 2 pods available" },
        { "alone, with a pod that broke",
          { .pods = "1 1!" }, STATE_DEGRADED, 1, "image-pull" },
        { "the new half is paired with it",
          { .pods = "1 1 2?" }, STATE_PROGRESSING, 1, "Rolling update: to web-r2" },
        { "an update adds one pod and takes none",
          { .pods = "1 2" }, STATE_PROGRESSING, 1, "budget 2 to 3" },
        { "the new half has a fault",
          { .pods = "1 1 2!" }, STATE_FAILING, 1, "image-pull" },
        { "the halves name each other on the way back",
          { "1 2", { REVERSING } }, STATE_PROGRESSING, 1, "Rolling update: back from web-r2" },
        { "a rename was interrupted",
          { "1 1", { "web @" MARK_RENAME " 2" } }, STATE_PAUSED, 0, "finishes the rename" },
    };
    /* clang-format on */
    (void)state;
    scene_check_views("rc", build, cases, COUNT(cases));
}

static void test_plans(void **state)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        { "it can be scaled",
          { .pods = "1 1" },
          { .action = ACTION_SCALE, .replicas = 3 }, "PATCH scale",
          "from 2 to 3",
          "'/spec/replicas','value':3" },
        { "but not during an update",
          { .pods = "1 2" },
          { .action = ACTION_SCALE, .replicas = 3 }, "refused", "is in a rolling update", NULL },
        { "it has no history",
          { .pods = "1 1" },
          { .action = ACTION_ROLLBACK }, "refused", "rolling-update --rollback", NULL },
        { "it has no pause",
          { .pods = "1 2" }, { .action = ACTION_PAUSE }, "refused", "stop its command", NULL },
    };
    /* clang-format on */
    (void)state;
    scene_check_plans("rc", build, cases, COUNT(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_views),
        cmocka_unit_test(test_plans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
