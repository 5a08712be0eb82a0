#include "core/rollout/symptom.h"

#include "core/base/text.h"
#include "core/kube/pod_status.h"
#include "core/rollout/view_build.h"
#include "core/store/event.h"

/* The kubelet's longest back-off, with time to spare for pulling and starting. */
#define LONGEST_BACKOFF (7 * MINUTE)
#define TERMINATION_SLACK (10 * SECOND)
#define GATE_PATIENCE (10 * SECOND)
#define GATE_FATAL_AFTER MINUTE
#define PATIENCE_WITHOUT_EVENTS (30 * SECOND)

struct exam {
    struct rollout_view *view;
    const struct object *pod;
    const cJSON *json;
    millis patience;
    /* The container being looked at. */
    const cJSON *status, *spec;
    const char *name; /* as the operator reads it: "app", "init container migrate" */
    bool runs_once;
};

static struct cluster_event warning(const struct exam *exam, const char *reason, const char *prefix)
{
    view_needs(exam->view, RES_WARNINGS);
    return event_latest(exam->view->arena, exam->view->store, exam->pod->uid, reason, prefix);
}

static bool among(const char *word, const char *const *words, size_t count)
{
    while (count && !text_is(word, words[count - 1]))
        count--;
    return count;
}

static struct symptom check_waiting(const struct exam *exam)
{
    static const char *const pulls[] = {
        "ErrImagePull",        "ImagePullBackOff",  "InvalidImageName",         "ErrImageNeverPull",
        "RegistryUnavailable", "ImageInspectError", "SignatureValidationFailed"
    };
    static const char *const configs[] = { "CreateContainerConfigError", "CreateContainerError",
                                           "RunContainerError" };
    const char *reason = json_string(exam->status, "state.waiting.reason");
    const char *message = json_string(exam->status, "state.waiting.message");
    if (among(reason, configs, COUNT(configs)))
        return (struct symptom){ CAUSE_CONFIG_ERROR, exam->name, text_or(message, reason),
                                 .fatal = true };
    if (!among(reason, pulls, COUNT(pulls)))
        return (struct symptom){ 0 };
    /* While it backs off, only the event still has the registry's answer. */
    const char *image = text_or(json_string(exam->status, "image"), exam->name);
    const char *start = view_printf(exam->view, "Failed to pull image \"%s\"", image);
    return (struct symptom){ CAUSE_IMAGE_PULL, image,
                             text_or(warning(exam, "Failed", start).message, message),
                             .fatal = true };
}

/* The ending that shows a container to be in a crash loop, or NULL. */
static const cJSON *crash_of(const struct exam *exam)
{
    const cJSON *ended = json_get(exam->status, "state.terminated");
    const cJSON *last = json_get(exam->status, "lastState.terminated");
    if (ended)
        return (exam->runs_once && !json_int(ended, "exitCode", 0)) ||
                       container_run_length(ended) >= FORGIVEN_AFTER
                   ? NULL
                   : ended;
    if (text_is(json_string(exam->status, "state.waiting.reason"), "CrashLoopBackOff"))
        return last ? last : exam->status;
    return view_before(exam->view, container_suspect_until(exam->status)) ? last : NULL;
}

/* The kubelet's complaint, if it was the kubelet that stopped the container. */
static const char *killed_by_probe(const struct exam *exam, const cJSON *ended)
{
    int64_t code = json_int(ended, "exitCode", 0);
    const char *prefix = json_get(exam->spec, "startupProbe") ? "Startup probe" : NULL;
    struct cluster_event event = { 0 };
    if (code && code != 2 && code != 137 && code != 143)
        return NULL;
    if (json_get(exam->spec, "livenessProbe"))
        event = warning(exam, "Unhealthy", "Liveness probe");
    if (!event.message && prefix)
        event = warning(exam, "Unhealthy", prefix);
    return event.message;
}

static void name_crash(const struct exam *exam, const cJSON *ended, struct symptom *out)
{
    struct rollout_view *view = exam->view;
    const char *limit = json_string(exam->spec, "resources.limits.memory");
    if (text_is(json_string(ended, "reason"), "OOMKilled")) {
        out->code = CAUSE_OOM_KILLED;
        out->detail = limit
                          ? view_printf(view, "%s is killed at its limit of %s", exam->name, limit)
                          : view_printf(view, "%s is killed, and has no memory limit", exam->name);
    } else if ((out->evidence = killed_by_probe(exam, ended))) {
        out->code = CAUSE_PROBE_FAILING;
        out->detail = view_printf(view, "%s is restarted by the kubelet", exam->name);
    } else {
        out->code = CAUSE_CRASH_LOOP;
        out->detail = json_get(ended, "exitCode")
                          ? view_printf(view, "%s exits %lld", exam->name,
                                        (long long)json_int(ended, "exitCode", 0))
                          : view_printf(view, "%s keeps restarting", exam->name);
        out->evidence = json_string(ended, "message");
    }
}

static struct symptom check_crash(const struct exam *exam)
{
    const cJSON *ended = crash_of(exam);
    if (!ended)
        return (struct symptom){ 0 };
    millis lives = json_count(exam->status, "restartCount", 0) + 1;
    struct symptom out = {
        .fatal = true,
        .container = json_string(exam->status, "name"),
        .run_length = MIN(container_run_length(ended), FORGIVEN_AFTER),
        .log_previous = !json_get(exam->status, "state.terminated"),
    };
    out.from_birth =
        exam->view->now - exam->pod->created <= lives * (out.run_length + LONGEST_BACKOFF);
    name_crash(exam, ended, &out);
    if (!exam->runs_once && exam->spec && !json_get(exam->spec, "readinessProbe"))
        out.advice = view_printf(exam->view,
                                 "%s has no readiness probe, so it counts as ready between crashes "
                                 "and can replace healthy pods.",
                                 exam->name);
    return out;
}

/* How long the probe itself is willing to wait. */
static millis allowance(const cJSON *probe)
{
    if (!probe)
        return 0;
    millis seconds =
        (millis)json_count(probe, "periodSeconds", 10) * json_count(probe, "failureThreshold", 3);
    return MIN(seconds + json_count(probe, "initialDelaySeconds", 0), DAY / SECOND) * SECOND;
}

static struct symptom check_probe(const struct exam *exam)
{
    millis started = json_time(exam->status, "state.running.startedAt");
    if (!started || exam->runs_once || json_true(exam->status, "ready"))
        return (struct symptom){ 0 };
    const char *complaint = warning(exam, "Unhealthy", NULL).message;
    millis wait = allowance(json_get(exam->spec, "readinessProbe")) +
                  allowance(json_get(exam->spec, "startupProbe"));
    bool blind = !store_loaded(exam->view->store, RES_WARNINGS);
    wait = MAX(MAX(wait, exam->patience), blind ? PATIENCE_WITHOUT_EVENTS : 0);
    /* Sound containers fail their probes too while they start. */
    if ((!complaint && !blind) || view_before(exam->view, started + wait))
        return (struct symptom){ .hint = complaint };
    return (struct symptom){ CAUSE_PROBE_FAILING,
                             view_printf(exam->view, "%s runs but is not ready", exam->name),
                             complaint, .fatal = true };
}

static void keep_worse(struct symptom *worst, struct symptom found)
{
    if (found.code ? !worst->code || found.code < worst->code : !worst->code && found.hint)
        *worst = found;
}

static void check_containers(struct exam *exam, bool init, struct symptom *worst)
{
    const cJSON *specs = json_get(exam->json, init ? "spec.initContainers" : "spec.containers");
    const char *statuses = init ? "status.initContainerStatuses" : "status.containerStatuses";
    JSON_EACH (status, json_get(exam->json, statuses)) {
        const char *name = text_or(json_string(status, "name"), "?");
        exam->status = status;
        exam->spec = json_find(specs, "name", name);
        exam->runs_once = init && !pod_is_sidecar(exam->json, name);
        exam->name = init ? view_printf(exam->view, "%s %s",
                                        exam->runs_once ? "init container" : "sidecar", name)
                          : name;
        keep_worse(worst, check_waiting(exam));
        keep_worse(worst, check_crash(exam));
        keep_worse(worst, check_probe(exam));
    }
}

/* An old event stays after the volume is mounted, so it counts only while nothing has started. */
static bool before_first_container(const cJSON *pod)
{
    const cJSON *first = json_first(json_get(pod, "status.initContainerStatuses"));
    first = first ? first : json_first(json_get(pod, "status.containerStatuses"));
    return !pod_holds(pod, "PodReadyToStartContainers") &&
           (!first ||
            (json_get(first, "state.waiting") && !json_get(first, "lastState.terminated")));
}

static struct symptom check_mounts(const struct exam *exam)
{
    if (!exam->pod->pod->node || !before_first_container(exam->json))
        return (struct symptom){ 0 };
    const char *message = text_or(warning(exam, "FailedMount", NULL).message,
                                  warning(exam, "FailedAttachVolume", NULL).message);
    if (!message)
        return (struct symptom){ .hint = warning(exam, "FailedCreatePodSandBox", NULL).message };
    /* A disk that is still attached elsewhere comes free by itself; a missing Secret does not. */
    return (struct symptom){ CAUSE_MOUNT_FAILED, NULL, message,
                             .fatal = text_contains(message, "not found") ||
                                      text_contains(message, "non-existent") };
}

static struct symptom check_gates(const struct exam *exam)
{
    if (!pod_holds(exam->json, "ContainersReady"))
        return (struct symptom){ 0 };
    millis since = json_time(pod_condition(exam->json, "ContainersReady"), "lastTransitionTime");
    JSON_EACH (gate, json_get(exam->json, "spec.readinessGates")) {
        const char *type = text_or(json_string(gate, "conditionType"), "?");
        if (pod_holds(exam->json, type))
            continue;
        if (view_before(exam->view, since + MAX(exam->patience, GATE_PATIENCE)))
            return (struct symptom){ .hint = view_printf(exam->view, "readiness gate %s", type) };
        const cJSON *condition = pod_condition(exam->json, type);
        return (struct symptom){
            CAUSE_READINESS_GATE, type,
            condition ? json_string(condition, "message") : "Nothing has set that condition",
            .fatal = !view_before(exam->view, since + MAX(exam->patience, GATE_FATAL_AFTER))
        };
    }
    return (struct symptom){ 0 };
}

static struct symptom check_termination(const struct exam *exam)
{
    if (view_before(exam->view, exam->pod->deleted_by + TERMINATION_SLACK))
        return (struct symptom){ 0 };
    struct buf finalizers = { 0 };
    JSON_EACH (name, json_get(exam->json, "metadata.finalizers")) {
        buf_puts(&finalizers, finalizers.len ? ", " : "held by finalizer ");
        buf_puts(&finalizers, text_or(name->valuestring, "?"));
    }
    if (!finalizers.len)
        buf_printf(&finalizers, "node %s has not confirmed the end",
                   text_or(exam->pod->pod->node, "?"));
    return (struct symptom){ CAUSE_STUCK_TERMINATING,
                             .detail = arena_adopt(exam->view->arena, &finalizers) };
}

struct symptom symptom_of(struct rollout_view *view, const struct object *pod, millis patience)
{
    struct symptom worst = { 0 };
    if (!pod->json || (!pod->deleted_by && pod->pod->ready && view->now >= pod->pod->quiet_at))
        return worst;
    struct exam exam = { .view = view, .pod = pod, .patience = patience };
    exam.json = json_read(view->arena, pod->json);
    if (pod->deleted_by)
        return check_termination(&exam);
    if (pod->pod->finished || pod->pod->helper)
        return worst;
    const cJSON *scheduled = pod_condition(exam.json, "PodScheduled");
    if (!pod->pod->node && text_is(json_string(scheduled, "reason"), "Unschedulable"))
        return (struct symptom){ CAUSE_UNSCHEDULABLE,
                                 .evidence = json_string(scheduled, "message") };
    check_containers(&exam, true, &worst);
    check_containers(&exam, false, &worst);
    keep_worse(&worst, check_mounts(&exam));
    keep_worse(&worst, check_gates(&exam));
    return worst;
}
