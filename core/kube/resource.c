#include "core/kube/resource.h"

#include <string.h>

#include "core/base/text.h"

/* A field that is not named here never reaches the store, or a recording. */
#define METADATA(more)                                                                             \
    "metadata{name,namespace,uid,creationTimestamp,deletionTimestamp,"                             \
    "ownerReferences{uid,controller}," more "},"
#define WORKLOAD(annotations)                                                                      \
    METADATA("generation,labels,annotations{rolltop/abort,kubernetes.io/change-cause," annotations \
             "}")
#define CONTAINERS                                                                                 \
    "{name,restartPolicy,resources{limits{memory}},livenessProbe{periodSeconds},"                  \
    "readinessProbe{initialDelaySeconds,periodSeconds,failureThreshold},"                          \
    "startupProbe{initialDelaySeconds,periodSeconds,failureThreshold}}"
#define STATE "{waiting,running,terminated{exitCode,signal,reason,message,startedAt,finishedAt}}"
#define STATUSES "{name,image,ready,started,restartCount,state" STATE ",lastState" STATE "}"
#define EVENT                                                                                      \
    METADATA("")                                                                                   \
    "involvedObject{uid,fieldPath},type,reason,message,count,series,"                              \
    "lastTimestamp,eventTime"
#define SET_STATUS "status{replicas,readyReplicas,availableReplicas,observedGeneration,conditions}"

/* clang-format off */
const struct resource resources[RES_COUNT] = {
    [RES_DEPLOYMENTS] = {
        "deployments", "deployments", "Deployment", "apps/v1",
        .fields = WORKLOAD("deployment.kubernetes.io/revision")
        "spec{replicas,selector,template,strategy,minReadySeconds,paused,progressDeadlineSeconds},"
        "status",
        .template = "spec.template" },
    [RES_STATEFULSETS] = {
        "statefulsets", "statefulsets", "StatefulSet", "apps/v1",
        .fields = WORKLOAD("rolltop/pause")
        "spec{replicas,selector,template,updateStrategy,minReadySeconds,podManagementPolicy,"
        "ordinals},status",
        .template = "spec.template" },
    [RES_DAEMONSETS] = {
        "daemonsets", "daemonsets", "DaemonSet", "apps/v1",
        .fields = WORKLOAD("") "spec{selector,template,updateStrategy,minReadySeconds},status",
        .template = "spec.template" },
    [RES_ROLLOUTS] = {
        "rollouts", "rollouts", "Rollout", "argoproj.io/v1alpha1",
        .fields = WORKLOAD("rollout.argoproj.io/revision")
        "spec{replicas,selector,template,workloadRef,minReadySeconds,paused,restartAt,"
        "progressDeadlineSeconds,rollbackWindow,strategy{"
        "canary{maxSurge,maxUnavailable,canaryService,stableService,dynamicStableScale,"
        "scaleDownDelaySeconds,scaleDownDelayRevisionLimit,abortScaleDownDelaySeconds,"
        "canaryMetadata,stableMetadata,antiAffinity,pingPong,trafficRouting{maxTrafficWeight},"
        "steps{setWeight,pause,setCanaryScale,experiment{duration},"
        "analysis{templates{templateName}},setHeaderRoute{name},setMirrorRoute{name},"
        "plugin{name}}},"
        "blueGreen{activeService,previewService,previewReplicaCount,autoPromotionEnabled,"
        "autoPromotionSeconds,scaleDownDelaySeconds,scaleDownDelayRevisionLimit,"
        "abortScaleDownDelaySeconds,activeMetadata,previewMetadata,antiAffinity,"
        "postPromotionAnalysis{templates{templateName}}}}},status",
        .template = "spec.template", .optional = true },
    [RES_DEPLOYMENT_CONFIGS] = {
        "deploymentconfigs", "deploymentconfigs", "DeploymentConfig", "apps.openshift.io/v1",
        .fields = WORKLOAD("")
        "spec{replicas,selector,template,minReadySeconds,paused,test,triggers,"
        "strategy{type,rollingParams{maxSurge,maxUnavailable,timeoutSeconds},"
        "recreateParams{timeoutSeconds}}},status",
        .template = "spec.template", .optional = true },
    [RES_REPLICATION_CONTROLLERS] = {
        "replicationcontrollers", "replicationcontrollers", "ReplicationController", "v1",
        .fields = WORKLOAD("kubectl.kubernetes.io/next-controller-id,kubectl.kubernetes.io/update-source-id,"
                 "kubectl.kubernetes.io/desired-replicas,kubectl.kubernetes.io/original-replicas,"
                 "rolltop/rename,openshift.io/deployment-config.latest-version,"
                 "openshift.io/deployment.phase,openshift.io/deployment.cancelled,"
                 "openshift.io/deployment.status-reason,openshift.io/deployer-pod.name")
        "spec{replicas,selector,template,minReadySeconds}," SET_STATUS,
        .template = "spec.template" },
    [RES_REPLICA_SETS] = {
        "replicasets", "replicasets", "ReplicaSet", "apps/v1",
        .fields = METADATA("generation,labels{pod-template-hash,rollouts-pod-template-hash},"
                 "annotations{kubernetes.io/change-cause,deployment.kubernetes.io/revision,"
                 "deployment.kubernetes.io/revision-history,rollout.argoproj.io/revision,"
                 "rollout.argoproj.io/revision-history,rollout.argoproj.io/ephemeral-metadata,"
                 "scale-down-deadline}")
        "spec{replicas,template}," SET_STATUS,
        .template = "spec.template" },
    [RES_CONTROLLER_REVISIONS] = {
        "controllerrevisions", "controllerrevisions", "ControllerRevision", "apps/v1",
        .fields = METADATA("labels{controller-revision-hash},annotations{kubernetes.io/change-cause}")
        "revision,data{spec{template}}",
        .template = "data.spec.template" },
    [RES_PODS] = {
        "pods", "pods", "Pod", "v1",
        .fields = METADATA("deletionGracePeriodSeconds,finalizers,"
                 "labels{controller-revision-hash,openshift.io/deployer-pod-for.name}")
        "spec{nodeName,readinessGates,containers" CONTAINERS ",initContainers" CONTAINERS "},"
        "status{phase,reason,message,startTime,"
        "conditions{type,status,reason,message,lastTransitionTime},"
        "containerStatuses" STATUSES ",initContainerStatuses" STATUSES "}" },
    [RES_WARNINGS] = { "warnings", "events", "Event", "v1", .fields = EVENT, .filter = "type=Warning" },
    [RES_EVENTS] = {
        "events", "events", "Event", "v1", .fields = EVENT,
        .filter = "type!=Warning,involvedObject.kind!=Pod" },
    [RES_ANALYSIS_RUNS] = {
        "analysisruns", "analysisruns", "AnalysisRun", "argoproj.io/v1alpha1",
        .fields = METADATA("labels{rollouts-pod-template-hash}")
        "status{phase,message,metricResults{name,phase,message,dryRun,count,failed,"
        "measurements{phase,value,message}}}" },
    [RES_SERVICES] = {
        "services", "services", "Service", "v1",
        .fields = METADATA("") "spec{selector{rollouts-pod-template-hash}}" },
    [RES_POD_TEMPLATES] = {
        "podtemplates", "podtemplates", "PodTemplate", "v1", .fields = METADATA("generation") "template",
        .template = "template" },
    [RES_AUTOSCALERS] = {
        "horizontalpodautoscalers", "horizontalpodautoscalers", "HorizontalPodAutoscaler",
        "autoscaling/v1", .fields = METADATA("") "spec{scaleTargetRef,minReplicas,maxReplicas}" },
    [RES_NODES] = {
        "nodes", "nodes", "Node", "v1",
        .fields = METADATA("labels") "spec{unschedulable},"
        "status{conditions{type,status},nodeInfo{kubeletVersion}}",
        .cluster_scoped = true },
    [RES_NAMESPACES] = {
        "namespaces", "namespaces", "Namespace", "v1", .fields = METADATA(""), .cluster_scoped = true },
    [RES_LOG_TAILS] = { "logtails", NULL, NULL, NULL, .fields = METADATA("") "restarts,line" },
};
/* clang-format on */

enum resource_id resource_named(const char *name)
{
    enum resource_id id = 0;
    while (id < RES_COUNT && !text_is(resources[id].name, name))
        id++;
    return id;
}

/* Versions differ between clusters and years, and `extensions` once held what `apps` does now. */
static bool same_group(const char *ours, const char *theirs)
{
    if (!theirs)
        return true;
    if (text_starts(theirs, "extensions/"))
        theirs = "apps/";
    if (!strchr(ours, '/') || !strchr(theirs, '/'))
        return !strchr(theirs, '/');
    return !strncmp(ours, theirs, strcspn(ours, "/") + 1);
}

enum resource_id resource_of(const char *api_version, const char *kind, const char *type)
{
    enum resource_id id = 0;
    while (id < RES_COUNT && !(text_is(resources[id].kind, kind) &&
                               same_group(resources[id].api_version, api_version)))
        id++;
    return id == RES_WARNINGS && !text_is(type, "Warning") ? RES_EVENTS : id;
}

void resource_put_group(struct buf *out, enum resource_id id)
{
    const char *version = resources[id].api_version;
    buf_printf(out, "/%s/%s", strchr(version, '/') ? "apis" : "api", version);
}

char *resource_path(struct arena *arena, enum resource_id id, const char *namespace,
                    const char *name)
{
    struct buf path = { 0 };
    resource_put_group(&path, id);
    if (namespace && !resources[id].cluster_scoped) {
        buf_puts(&path, "/namespaces/");
        buf_put_url(&path, namespace);
    }
    buf_printf(&path, "/%s", resources[id].plural);
    if (name) {
        buf_putc(&path, '/');
        buf_put_url(&path, name);
    }
    return arena_adopt(arena, &path);
}

char *resource_query(struct arena *arena, enum resource_id id, const char *namespace,
                     const char *labels, const char *fields)
{
    const char *filter = resources[id].filter;
    struct buf path = { 0 };
    buf_printf(&path, "%s?pretty=false", resource_path(arena, id, namespace, NULL));
    if (labels && *labels) {
        buf_puts(&path, "&labelSelector=");
        buf_put_url(&path, labels);
    }
    if (filter || fields) {
        buf_puts(&path, "&fieldSelector=");
        buf_put_url(&path, text_or(filter, ""));
        buf_put_url(&path, filter && fields ? "," : "");
        buf_put_url(&path, text_or(fields, ""));
    }
    return arena_adopt(arena, &path);
}
