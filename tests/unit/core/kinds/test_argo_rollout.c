/* Argo Rollouts: the controller's phases, its steps and pauses, and the old sets that it keeps. */
#include "core/kinds/argo/argo.h"
#include "tests/support/scene.h"

#define PHASE(name) "web status.phase '" name "'"
#define PROMOTED "web status.stableRS 'h2'"
#define ABORTED "web status.abort true"
#define STEP(n) "web status.currentStepIndex " #n
#define PAUSE_STEP                                                                                 \
    "web status.pauseConditions [{'reason':'CanaryPauseStep','startTime':'2026-03-04T11:59:40Z'}]"
#define ROUTED "web spec.strategy.canary.trafficRouting {}"
#define BLUE_GREEN "web spec.strategy {'blueGreen':{'activeService':'active'}}"
#define DEADLINE "web-r1 @scale-down-deadline 2026-03-04T12:00:25Z"
#define REFERENCE "web spec.workloadRef {'kind':'Deployment','name':'source'}"
#define ACTIVE(hash) "web status.blueGreen.activeSelector '" hash "'"
#define NEW_SET_IS_OLDER "web-r2 metadata.creationTimestamp '2026-01-01T00:00:00Z'"
#define ANALYSING "web status.canary.currentStepAnalysisRunStatus {'name':'run','status':'Running'}"

/* A basic canary of four pods, at its first step from revision 1 to revision 2. */
static void build(cJSON *items, const char *pods)
{
    int ready = scene_count(pods, 0, true);
    cJSON *web =
        scene_add(items, RES_ROLLOUTS, "web", NULL,
                  "'spec':{'replicas':4,'strategy':{'canary':{'steps':[{'setWeight':25},"
                  "{'pause':{'duration':'30s'}},{'setWeight':50},{'pause':{}}]}}},"
                  "'status':{'observedGeneration':'1','phase':'Progressing','currentStepIndex':0,"
                  "'currentPodHash':'h2','stableRS':'h1','replicas':%d,'updatedReplicas':%d,"
                  "'readyReplicas':%d,'availableReplicas':%d}",
                  scene_count(pods, 0, false), scene_count(pods, 2, false), ready, ready);
    scene_set_revision(web, "spec.template", 2);
    for (int revision = 1; revision <= 2; revision++) {
        cJSON *set = scene_add_set(items, RES_REPLICA_SETS, revision, pods);
        scene_annotate(set, ARGO_REVISION, revision == 1 ? "1" : "2");
        fixture_set(set, "metadata.labels." ARGO_HASH, revision == 1 ? "'h1'" : "'h2'");
    }
    scene_add_pods(items, pods, NULL);
    scene_add(items, RES_SERVICES, "active", NULL, "'spec':{'selector':{'" ARGO_HASH "':'h2'}}");
    scene_add(items, RES_ANALYSIS_RUNS, "run", "web",
              "'metadata':{'labels':{'" ARGO_HASH "':'h2'}},'status':{'phase':'Failed',"
              "'metricResults':[{'name':'errors','phase':'Failed',"
              "'measurements':[{'phase':'Failed','value':'0.3'}]}]}");
    scene_set_revision(scene_add(items, RES_DEPLOYMENTS, "source", NULL, "'spec':{'replicas':0}"),
                       "spec.template", 2);
}

static void test_views(void **state)
{
    /* clang-format off */
    static const struct view_case cases[] = {
        { "promoted and healthy",
          { "2 2 2 2", { PHASE("Healthy"), PROMOTED, STEP(4) } }, STATE_HEALTHY, 2, "weight 100" },
        { "a basic canary's weight is its share of the pods",
          { .pods = "1 1 2 2" }, STATE_PROGRESSING, 1, "weight 25, actual 50" },
        { "a routed canary's weight is in the status",
          { "1 1 2 2", { ROUTED, "web status.canary.weights.canary.weight 10" } },
          STATE_PROGRESSING, 1, "weight 25, actual 10" },
        { "a timed pause counts down",
          { "1 1 1 2", { PHASE("Paused"), STEP(1), PAUSE_STEP } },
          STATE_PAUSED, 1, "CanaryPauseStep, 10s left" },
        { "an open pause waits for a person",
          { "1 1 2 2", { PHASE("Paused"), STEP(3), PAUSE_STEP } },
          STATE_PAUSED, 1, "until it is promoted" },
        { "Progressing with a faulty pod is failing",
          { .pods = "1 1 1 2!" }, STATE_FAILING, 1, "image-pull" },
        { "Degraded at its deadline is failed",
          { "1 1 1 2?", { PHASE("Degraded"), "web status.message 'ProgressDeadlineExceeded'" } },
          STATE_FAILED, 1, "deadline-exceeded" },
        { "an invalid spec is failed",
          { "1 1 1 1", { PHASE("Degraded"), "web status.message 'InvalidSpec: no'" } },
          STATE_FAILED, 1, "invalid-spec" },
        { "an abort names the run that caused it",
          { "1 1 1 1", { PHASE("Degraded"), ABORTED } },
          STATE_ABORTED, 1, "Metric errors: Failed, measured 0.3" },
        { "the run knows better than the status",
          { "1 1 1 2", { ANALYSING } }, STATE_PROGRESSING, 1, "Analysis: run: Failed" },
        { "an old controller publishes no phase",
          { "1 1 1 2", { PHASE("") } }, STATE_PROGRESSING, 1, "more replicas need to be updated" },
        { "a status that lags is not believed",
          { "2 2 2 2", { PHASE("Healthy"), PROMOTED, "web metadata.generation 2" } },
          STATE_PROGRESSING, 2, "not-observed" },
        { "a status that was copied for a new size is the last release's",
          { "1 1 1 1", { PHASE("Healthy"), "web status.currentPodHash 'h1'" } },
          STATE_PROGRESSING, 1, "not-observed" },
        { "nor is it healthy before the pods have gone",
          { "2 2 2 2", { PHASE("Healthy"), PROMOTED, "web spec.replicas 2" } },
          STATE_PROGRESSING, 2, "to scale down" },
        { "the abort's message outlives a retry",
          { "1 1 1 1", { PHASE("Degraded"), "web status.message 'RolloutAborted: x'" } },
          STATE_PROGRESSING, 1, "to be retried" },
        { "a run that was stopped does not hide the one that failed",
          { "1 1 1 1", { PHASE("Degraded"), ABORTED, "web status.canary.currentStepAnalysisRunStatus {'name':'later','status':'Successful'}" } },
          STATE_ABORTED, 1, "Metric errors: Failed" },
        { "an abort can leave the Service where it is",
          { "1 1 2! 2!", { BLUE_GREEN, PHASE("Degraded"), ABORTED, ACTIVE("h2") } },
          STATE_ABORTED, 1, "Service active still selects revision 2" },
        { "a change to a referenced object that cannot be seen",
          { "2 2 2 2", { REFERENCE, "source", PHASE("Healthy"), "web status.workloadObservedGeneration '1'", "web @" ARGO_WORKLOAD_GENERATION " 2" } },
          STATE_PROGRESSING, 1, "not-observed" },
        { "an old set counts down",
          { "1 2 2 2 2", { BLUE_GREEN, PHASE("Healthy"), PROMOTED, DEADLINE } },
          STATE_HEALTHY, 2, "web-r1: scales down in 25s" },
        { "a Service keeps an old set",
          { "1 2 2 2 2", { BLUE_GREEN, PROMOTED, "active spec.selector." ARGO_HASH " 'h1'" } },
          STATE_PROGRESSING, 2, "web-r1: kept: Service active still selects it" },
        { "the template is in another object",
          { "1 1 1 2", { REFERENCE } },
          STATE_PROGRESSING, 1, "Template: from Deployment source, with" },
        { "that object is missing",
          { "1 1 1 2", { REFERENCE, "source" } }, STATE_PROGRESSING, 1, "which does not exist" },
    };
    /* clang-format on */
    (void)state;
    scene_check_views("ro", build, cases, COUNT(cases));
}

static void test_plans(void **state)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        { "abort writes only the status",
          { .pods = "1 1 1 2!" },
          { .action = ACTION_ABORT }, "PATCH status",
          "stable revision 1",
          "'path':'/status/abort','value':true" },
        { "abort after promotion",
          { "2 2 2 2", { PROMOTED } },
          { .action = ACTION_ABORT }, "refused", "fully promoted", NULL },
        { "abort takes a full promotion back, or it would be discarded",
          { "1 1 1 2!", { "web status.promoteFull true" } },
          { .action = ACTION_ABORT }, "PATCH status",
          "Take back the full promotion",
          "'path':'/status/promoteFull','value':false" },
        { "inside the rollback window it restores the template",
          { "1 1 1 2!", { "web spec.rollbackWindow.revisions 1", NEW_SET_IS_OLDER } },
          { .action = ACTION_ABORT }, "PATCH web", "inside rollbackWindow", "'image':'web:v1'" },
        { "and where the Service would not move",
          { "1 1 2! 2!", { BLUE_GREEN, ABORTED, ACTIVE("h2") } },
          { .action = ACTION_ABORT }, "PATCH web", "active Service", "'image':'web:v1'" },
        { "a pause by hand does not hold routed traffic",
          { "1 1 1 2", { ROUTED, "web spec.paused true" } },
          { .action = ACTION_ABORT }, "PATCH status", "moves the traffic back", NULL },
        { "but it holds a new size",
          { "1 1 1 2", { PHASE("Paused"), "web spec.paused true" } },
          { ACTION_SCALE, .replicas = 8 }, "PATCH scale", "no pods until you resume", NULL },
        { "a full promotion ends an abort",
          { "1 1 1 1", { ABORTED } },
          { .action = ACTION_PROMOTE, .full = true }, "PATCH status", "This ends the abort", NULL },
        { "a plain one would be undone",
          { "1 1 1 1", { ABORTED } },
          { .action = ACTION_PROMOTE }, "refused", "use retry", NULL },
        { "abort twice",
          { "1 1 1 1", { ABORTED } },
          { .action = ACTION_ABORT }, "nothing", "already aborted", NULL },
        { "retry clears the abort",
          { "1 1 1 1", { ABORTED } },
          { .action = ACTION_RETRY }, "PATCH status",
          "from the first step",
          "'path':'/status/abort','value':false" },
        { "retry with no abort",
          { .pods = "1 1 1 2" }, { .action = ACTION_RETRY }, "refused", "not aborted", NULL },
        { "promote ends a pause",
          { "1 1 1 2", { STEP(1), PAUSE_STEP } },
          { .action = ACTION_PROMOTE }, "PATCH status",
          "End the pause (CanaryPauseStep) at step 2 of 4",
          "'remove','path':'/status/pauseConditions'" },
        { "promote with no pause skips a step",
          { .pods = "1 1 1 2?" },
          { .action = ACTION_PROMOTE }, "PATCH status",
          "Skip step 1 of 4",
          "'path':'/status/currentStepIndex','value':1" },
        { "promote before the controller has reacted",
          { "1 1 1 2", { "web status.controllerPause true" } },
          { .action = ACTION_PROMOTE }, "refused", "has not reacted yet", NULL },
        { "promote on a status that lags",
          { "1 1 1 2", { "web metadata.generation 2" } },
          { .action = ACTION_PROMOTE }, "refused", "has not seen the latest change", NULL },
        { "a full promotion also resumes",
          { "1 1 1 2", { "web spec.paused true" } },
          { .action = ACTION_PROMOTE, .full = true }, "PATCH status; PATCH web",
          "skips every remaining step",
          "'path':'/status/promoteFull','value':true" },
        { "resume does not end a step's pause",
          { "1 1 1 2", { STEP(1), PAUSE_STEP } },
          { .action = ACTION_RESUME }, "refused", "use promote", NULL },
        { "restart makes no revision",
          { "2 2 2 2", { PROMOTED } },
          { .action = ACTION_RESTART }, "PATCH web",
          "no new revision",
          "'/spec/restartAt','value':'2026-03-04T12:00:00Z'" },
        { "rollback leaves out what Argo injected",
          { "2 2 2 2", { PROMOTED, "web-r1 spec.template.metadata.labels {'" ARGO_HASH "':'h1','role':'old','app':'web'}", "web-r1 @rollout.argoproj.io/ephemeral-metadata {\"labels\":{\"role\":\"old\"}}" } },
          { .action = ACTION_ROLLBACK }, "PATCH web",
          "through every step",
          "'labels':{'app':'web'}" },
        { "a rollback with its release leaves the abort's mark",
          { "2 2 2 2", { PROMOTED } },
          { ACTION_ROLLBACK, .insist = true }, "PATCH web", "through every step", "rolltop~1abort" },
        { "on the Rollout, wherever the template is",
          { "2 2 2 2", { PROMOTED, REFERENCE } },
          { ACTION_ROLLBACK, .insist = true }, "PATCH source; PATCH web", "through every step", "rolltop~1abort" },
        { "rollback to the stable revision skips the steps",
          { .pods = "1 1 1 2" },
          { .action = ACTION_ROLLBACK }, "PATCH web", "returns at once", NULL },
        { "rollback writes where the template is",
          { "2 2 2 2", { PROMOTED, REFERENCE } },
          { .action = ACTION_ROLLBACK }, "PATCH source",
          "Write to Deployment source",
          "'image':'web:v1'" },
        { "hold moves the deadline",
          { "1 2 2 2 2", { BLUE_GREEN, PROMOTED, DEADLINE } },
          { .action = &argo_action_hold, .hold_for = HOUR }, "PATCH web-r1",
          "Keep revision 1",
          "'value':'2026-03-04T13:00:00Z'" },
        { "a hold of 0 sets it in the past",
          { "1 2 2 2 2", { BLUE_GREEN, PROMOTED, DEADLINE } },
          { .action = &argo_action_hold }, "PATCH web-r1",
          "End the delay",
          "'value':'2026-03-04T11:59:59Z'" },
        { "a basic canary ignores a deadline",
          { "1 2 2 2 2", { PROMOTED } },
          { .action = &argo_action_hold, .hold_for = HOUR }, "refused", "a basic canary", NULL },
        { "an aborted canary ignores a far one",
          { "1 1 1 1 2", { ROUTED, ABORTED } },
          { .action = &argo_action_hold, .hold_for = HOUR }, "refused", "over 15m", NULL },
    };
    /* clang-format on */
    (void)state;
    scene_check_plans("ro", build, cases, COUNT(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_views),
        cmocka_unit_test(test_plans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
