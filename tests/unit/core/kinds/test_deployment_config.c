/* DeploymentConfigs: the latest ReplicationController's phase decides, and actions follow oc. */
#include "core/kinds/deployment_config/deployment_config.h"
#include "tests/support/scene.h"

#define LATEST(phase) "web-r2 @" DC_PHASE " " phase
#define CANCELLED "web-r2 @" DC_CANCELLED " true"
#define PAUSED "web spec.paused true"
#define IMAGE_TRIGGER                                                                              \
    "web spec.triggers [{'imageChangeParams':{'automatic':true,'from':{'name':'web:latest'}}}]"
/* Makes the third pod the failed deployer of its revision. */
#define DEPLOYER                                                                                   \
    "web-2 metadata.labels {'openshift.io/deployer-pod-for.name':'web-r2'}",                       \
        "web-2 status {'phase':'Failed'}"

/* Two pods are wanted. Revision 1 completed, and the deployer of revision 2 is running. */
static void build(cJSON *items, const char *pods)
{
    int ready = scene_count(pods, 0, true);
    cJSON *web =
        scene_add(items, RES_DEPLOYMENT_CONFIGS, "web", NULL,
                  "'spec':{'replicas':2},'status':{'observedGeneration':1,'latestVersion':2,"
                  "'replicas':%d,'updatedReplicas':%d,'readyReplicas':%d,'availableReplicas':%d}",
                  scene_count(pods, 0, false), scene_count(pods, 2, false), ready, ready);
    scene_set_revision(web, "spec.template", 2);
    for (int revision = 1; revision <= 2; revision++) {
        cJSON *set = scene_add_set(items, RES_REPLICATION_CONTROLLERS, revision, pods);
        scene_annotate(set, DC_VERSION, revision == 1 ? "1" : "2");
        scene_annotate(set, DC_PHASE, revision == 1 ? "Complete" : "Running");
    }
    scene_add_pods(items, pods, NULL);
}

static void test_views(void **state)
{
    /* clang-format off */
    static const struct view_case cases[] = {
        { "the latest completed",
          { "2 2", { LATEST("Complete") } }, STATE_HEALTHY, 2, "2 of 2 pods available" },
        { "its deployer runs",
          { .pods = "1 1 2?" }, STATE_PROGRESSING, 1, "Deploying: from web-r1 to web-r2" },
        { "its status stands still meanwhile",
          { "1 1 2?", { "web metadata.generation 2" } },
          STATE_PROGRESSING, 1, "0 of 2 new pods available" },
        { "a new pod has a fault",
          { .pods = "1 1 2!" }, STATE_FAILING, 1, "image-pull" },
        { "its deployer failed",
          { "1 1", { LATEST("Failed") } }, STATE_FAILED, 1, "The deployer of revision 2 failed" },
        { "a helper pod that failed is named",
          { "1 1 2?", { LATEST("Failed"), DEPLOYER } }, STATE_FAILED, 1, "pod web-2 failed" },
        { "a cancel is no failure",
          { "1 1", { LATEST("Failed"), CANCELLED } },
          STATE_ABORTED, 1, "Revision 2 was cancelled" },
        { "a pause does not stop the deployer",
          { "1 1 2?", { PAUSED } }, STATE_PAUSED, 1, "its deployer is still running" },
        { "an old controller was scaled directly",
          { "2 2", { LATEST("Complete"), "web-r1 spec.replicas 1" } },
          STATE_HEALTHY, 2, "it will be put back from 1 to 0" },
        { "an image that no trigger rolled out",
          { "2 2", { LATEST("Complete"), "web spec.template.spec.containers [{'name':'app','image':'web:v3'}]" } },
          STATE_HEALTHY, 2, "not rolled out yet" },
        { "Recreate may stop every pod",
          { "2? 2?", { "web spec.strategy.type 'Recreate'" } },
          STATE_PROGRESSING, 1, "budget 0 to 2" },
    };
    /* clang-format on */
    (void)state;
    scene_check_views("dc", build, cases, COUNT(cases));
}

static void test_plans(void **state)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        { "abort cancels the latest",
          { .pods = "1 1 2!" },
          { .action = ACTION_ABORT }, "PATCH web-r2",
          "Cancel the rollout of revision 2",
          "deployment.cancelled','value':'true'" },
        { "abort with nothing running",
          { "2 2", { LATEST("Complete") } },
          { .action = ACTION_ABORT }, "nothing", "no rollout under way", NULL },
        { "retry deletes the old deployer first",
          { "1 1 2?", { LATEST("Failed"), DEPLOYER } },
          { .action = ACTION_RETRY }, "DELETE web-2; PATCH web-r2",
          "Its log will be lost",
          "deployment.phase','value':'New'" },
        { "retry with no failure",
          { .pods = "1 1 2?" }, { .action = ACTION_RETRY }, "refused", "dc/web is Running", NULL },
        { "restart asks the server for a new rollout",
          { "2 2", { LATEST("Complete") } },
          { .action = ACTION_RESTART }, "POST instantiate",
          "as revision 3",
          "'latest':true,'force':true" },
        { "restart may change the image",
          { "2 2", { LATEST("Complete"), IMAGE_TRIGGER } },
          { .action = ACTION_RESTART }, "POST instantiate", "looks web:latest up again", NULL },
        { "restart during a rollout",
          { .pods = "1 1 2?" },
          { .action = ACTION_RESTART }, "refused", "still rolling out", NULL },
        { "rollback stores what the server drafts",
          { "2 2", { LATEST("Complete"), IMAGE_TRIGGER } },
          { .action = ACTION_ROLLBACK }, "POST rollback; PUT web",
          "disables its image triggers (web:latest)",
          "'revision':1,'includeTemplate':true" },
        { "rollback while paused",
          { "2 2", { LATEST("Complete"), PAUSED } },
          { .action = ACTION_ROLLBACK }, "refused", "Resume it before a rollback", NULL },
        { "pause warns of the deployer",
          { .pods = "1 1 2?" },
          { .action = ACTION_PAUSE }, "PATCH web",
          "does not stop the deployer",
          "'/spec/paused','value':true" },
    };
    /* clang-format on */
    (void)state;
    scene_check_plans("dc", build, cases, COUNT(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_views),
        cmocka_unit_test(test_plans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
