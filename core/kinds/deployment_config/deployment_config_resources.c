/* What OpenShift adds to the API, and to the objects that a DeploymentConfig makes. */
#include "core/kinds/deployment_config/deployment_config.h"

/* clang-format off */
const struct resource resource_deployment_configs = {
    "deploymentconfigs", "deploymentconfigs", "DeploymentConfig", "apps.openshift.io/v1",
    .fields = WORKLOAD_FIELDS
    "spec{replicas,selector,template,minReadySeconds,paused,test,triggers,"
    "strategy{type,rollingParams{maxSurge,maxUnavailable,timeoutSeconds},"
    "recreateParams{timeoutSeconds}}},status",
    .template = "spec.template",
    .optional = true, .vital = true, .shows_progress = true,
};

static const struct resource_fields reads[] = {
    { RES_REPLICATION_CONTROLLERS,
      "metadata{annotations{" DC_VERSION "," DC_PHASE "," DC_CANCELLED "," DC_REASON ","
      "openshift.io/deployer-pod.name}}" },
    { 0 },
};
/* clang-format on */

static void strip_injected(cJSON *template, const cJSON *holder)
{
    if (!json_annotation(holder, DC_VERSION))
        return;
    cJSON *metadata = json_member(template, "metadata");
    cJSON *labels = json_member(metadata, "labels"), *notes = json_member(metadata, "annotations");
    json_detach(labels, "deployment");
    json_detach(labels, "deploymentconfig");
    json_detach(notes, DC_VERSION);
    json_detach(notes, "openshift.io/deployment-config.name");
    json_detach(notes, "openshift.io/deployment.name");
}

const struct controller dc_controller = {
    .reads = reads,
    .strip_injected = strip_injected,
    .helper_label = "openshift.io/deployer-pod-for.name",
};
