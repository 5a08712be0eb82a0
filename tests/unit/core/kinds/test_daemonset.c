/* DaemonSets: counts by node, a budget that rounds up, and the actions that they lack. */
#include "tests/support/scene.h"

#define LIMITS(json) "web spec.updateStrategy.rollingUpdate " json
#define ON_DELETE "web spec.updateStrategy.type 'OnDelete'"

static void build(cJSON *items, const char *pods)
{
    int all = scene_count(pods, 0, false), ready = scene_count(pods, 0, true);
    cJSON *web = scene_add(items, kind_named("ds")->resource, "web", NULL,
                           "'status':{'observedGeneration':1,'desiredNumberScheduled':%d,"
                           "'currentNumberScheduled':%d,'numberReady':%d,'numberAvailable':%d,"
                           "'updatedNumberScheduled':%d}",
                           all, all, ready, ready, scene_count(pods, 2, false));
    scene_set_revision(web, "spec.template", 2);
    scene_add_controller_revisions(items);
    scene_add_pods(items, pods, "web");
}

static void test_views(void **state)
{
    /* clang-format off */
    static const struct view_case cases[] = {
        { "every node has a new, ready pod",
          { .pods = "2 2 2" }, STATE_HEALTHY, 2, "3 of 3 pods available" },
        { "by default one node at a time",
          { .pods = "1 1 2?" }, STATE_PROGRESSING, 1, "budget 2 to 3" },
        { "maxUnavailable rounds up",
          { "1 1 2?", { LIMITS("{'maxUnavailable':'40%'}") } },
          STATE_PROGRESSING, 1, "budget 1 to 3" },
        { "maxSurge rounds up",
          { "1 1 2", { LIMITS("{'maxSurge':'10%','maxUnavailable':0}") } },
          STATE_PROGRESSING, 1, "budget 3 to 4" },
        { "a new pod has a fault",
          { .pods = "1 1 2!" }, STATE_FAILING, 1, "image-pull" },
        { "OnDelete waits for a person",
          { "1 1 2", { ON_DELETE } }, STATE_PAUSED, 1, "(OnDelete)" },
        { "a pod on the wrong node",
          { "2 2", { "web status.numberMisscheduled 1" } }, STATE_HEALTHY, 2, "Misplaced: 1 pod" },
        { "a status that lags is never healthy",
          { "2 2", { "web metadata.generation 2" } }, STATE_PROGRESSING, 0, "not-observed" },
    };
    /* clang-format on */
    (void)state;
    scene_check_views("ds", build, cases, COUNT(cases));
}

static void test_plans(void **state)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        { "abort restores the stable template",
          { .pods = "1 1 2!" },
          { .action = ACTION_ABORT }, "PATCH web", "stable revision 1", "'image':'web:v1'" },
        { "abort under OnDelete warns",
          { "1 1 2!", { ON_DELETE } },
          { .action = ACTION_ABORT }, "PATCH web", "stay until you delete them", NULL },
        { "abort with no rollout",
          { .pods = "2 2" }, { .action = ACTION_ABORT }, "refused", "no rollout under way", NULL },
        { "rollback goes to the previous revision",
          { .pods = "2 2" },
          { .action = ACTION_ROLLBACK }, "PATCH web", "Return to revision 1", "'image':'web:v1'" },
        { "it cannot be paused",
          { .pods = "1 2?" }, { .action = ACTION_PAUSE }, "refused", "cannot be paused", NULL },
        { "it cannot be scaled",
          { .pods = "2 2" },
          { .action = ACTION_SCALE, .replicas = 5 }, "refused", "one pod on each node", NULL },
        { "it names the kinds that can retry",
          { .pods = "2 2" },
          { .action = ACTION_RETRY }, "refused",
          "only Argo Rollouts and DeploymentConfigs stop", NULL },
    };
    /* clang-format on */
    (void)state;
    scene_check_plans("ds", build, cases, COUNT(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_views),
        cmocka_unit_test(test_plans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
