#include "core/kube/pod_status.h"

#include <stdio.h>
#include <string.h>

#include "core/base/text.h"

const cJSON *pod_condition(const cJSON *pod, const char *type)
{
    return json_find(json_get(pod, "status.conditions"), "type", type);
}

bool pod_holds(const cJSON *pod, const char *type)
{
    return text_is(json_string(pod_condition(pod, type), "status"), "True");
}

bool pod_finished(const cJSON *pod)
{
    const char *phase = json_string(pod, "status.phase");
    return text_is(phase, "Succeeded") || text_is(phase, "Failed");
}

bool pod_is_sidecar(const cJSON *pod, const char *container)
{
    const cJSON *spec = json_find(json_get(pod, "spec.initContainers"), "name", container);
    return text_is(json_string(spec, "restartPolicy"), "Always");
}

static void say(struct pod_summary *out, const char *prefix, const char *word)
{
    size_t used = strlen(prefix), len = MIN(strlen(word), sizeof out->word - used - 1);
    memcpy(out->word, prefix, used);
    memcpy(out->word + used, word, len);
    out->word[used + len] = '\0';
}

/* Says why a container waits or ended. False if it does neither. */
static bool say_state(struct pod_summary *out, const char *prefix, const cJSON *status)
{
    const cJSON *ended = json_get(status, "state.terminated");
    const char *reason = json_string(ended ? ended : json_get(status, "state.waiting"), "reason");
    long long signal = json_int(ended, "signal", 0);
    if (reason && *reason)
        say(out, prefix, reason);
    else if (ended)
        snprintf(out->word, sizeof out->word, "%s%s:%lld", prefix, signal ? "Signal" : "ExitCode",
                 signal ? signal : (long long)json_int(ended, "exitCode", 0));
    return ended || (reason && *reason);
}

static void add_restarts(int *sum, const cJSON *status)
{
    *sum = MIN(*sum + json_count(status, "restartCount", 0), INT32_MAX / 4);
}

/* True if an init container holds the pod up. */
static bool read_init(struct pod_summary *out, const cJSON *pod, int *sidecar_restarts)
{
    int passed = 0;
    JSON_EACH (status, json_get(pod, "status.initContainerStatuses")) {
        bool sidecar = pod_is_sidecar(pod, json_string(status, "name"));
        const cJSON *ended = json_get(status, "state.terminated");
        add_restarts(&out->restarts, status);
        if (sidecar)
            add_restarts(sidecar_restarts, status);
        if ((ended && !json_int(ended, "exitCode", 0)) ||
            (sidecar && json_true(status, "started"))) {
            passed++;
            continue;
        }
        if (text_is(json_string(status, "state.waiting.reason"), "PodInitializing") ||
            !say_state(out, "Init:", status))
            snprintf(out->word, sizeof out->word, "Init:%d/%d", passed,
                     cJSON_GetArraySize(json_get(pod, "spec.initContainers")));
        return true;
    }
    return false;
}

/* The first container that waits or has ended gives the word. */
static void read_containers(struct pod_summary *out, const cJSON *pod)
{
    bool said = false, running = false;
    const cJSON *failed = NULL;
    JSON_EACH (status, json_get(pod, "status.containerStatuses")) {
        add_restarts(&out->restarts, status);
        said = said || say_state(out, "", status);
        running |= json_true(status, "ready") && json_get(status, "state.running");
        if (!failed && json_int(status, "state.terminated.exitCode", 0))
            failed = status;
    }
    if (!text_is(out->word, "Completed"))
        return;
    if (running && pod_holds(pod, "Ready"))
        say(out, "", "Running");
    else if (failed)
        say_state(out, "", failed);
    else if (running)
        say(out, "", "NotReady");
}

struct pod_summary pod_summarize(const cJSON *pod)
{
    struct pod_summary out = { 0 };
    const char *reason = json_string(pod, "status.reason");
    say(&out, "", text_or(reason, text_or(json_string(pod, "status.phase"), "Unknown")));
    if (text_is(json_string(pod_condition(pod, "PodScheduled"), "reason"), "SchedulingGated"))
        say(&out, "", "SchedulingGated");
    int sidecar_restarts = 0;
    if (!read_init(&out, pod, &sidecar_restarts) || pod_holds(pod, "Initialized")) {
        out.restarts = sidecar_restarts;
        read_containers(&out, pod);
    }
    if (json_get(pod, "metadata.deletionTimestamp")) {
        if (text_is(reason, "NodeLost"))
            say(&out, "", "Unknown");
        else if (!pod_finished(pod))
            say(&out, "", "Terminating");
    }
    return out;
}

millis container_run_length(const cJSON *ended)
{
    millis started = json_time(ended, "startedAt"), finished = json_time(ended, "finishedAt");
    return started && finished > started ? finished - started : 0;
}

millis container_suspect_until(const cJSON *status)
{
    const cJSON *last = json_get(status, "lastState.terminated");
    millis started = json_time(status, "state.running.startedAt");
    /* After a node's reboot every container has a last state, with the reason Unknown. */
    if (!last || !started || container_run_length(last) >= FORGIVEN_AFTER ||
        text_is(json_string(last, "reason"), "Unknown"))
        return 0;
    millis margin = json_count(status, "restartCount", 0) > 1 ? 10 * SECOND : 3 * SECOND;
    return started + MIN(2 * container_run_length(last) + margin, FORGIVEN_AFTER);
}

millis pod_quiet_at(const cJSON *pod)
{
    millis latest = 0;
    JSON_EACH (status, json_get(pod, "status.containerStatuses"))
        latest = MAX(latest, container_suspect_until(status));
    JSON_EACH (status, json_get(pod, "status.initContainerStatuses"))
        latest = MAX(latest, container_suspect_until(status));
    return latest;
}

millis pod_up_since(const cJSON *pod)
{
    millis latest = 0;
    JSON_EACH (status, json_get(pod, "status.containerStatuses"))
        latest = MAX(latest, json_time(status, "state.running.startedAt"));
    JSON_EACH (status, json_get(pod, "status.initContainerStatuses"))
        latest = MAX(latest, json_time(status, "state.running.startedAt"));
    return latest;
}

bool pod_marked_not_ready(const cJSON *pod)
{
    const cJSON *ready = pod_condition(pod, "Ready");
    if (!text_is(json_string(ready, "status"), "False") || json_string(ready, "reason") ||
        !pod_holds(pod, "ContainersReady") || json_get(pod, "metadata.deletionTimestamp"))
        return false;
    JSON_EACH (gate, json_get(pod, "spec.readinessGates"))
        if (!pod_holds(pod, json_string(gate, "conditionType")))
            return false;
    return !pod_finished(pod);
}

static int probe_seconds(const cJSON *probe, const char *field, int absent)
{
    return MIN(json_count(probe, field, absent), (int)(HOUR / SECOND));
}

millis probe_allowance(const cJSON *probe)
{
    if (!probe)
        return 0;
    millis seconds =
        (millis)json_count(probe, "periodSeconds", 10) * json_count(probe, "failureThreshold", 3);
    return MIN(seconds + json_count(probe, "initialDelaySeconds", 0), DAY / SECOND) * SECOND;
}

static void add_liveness(struct liveness *out, const cJSON *containers)
{
    JSON_EACH (container, containers) {
        const cJSON *probe = json_member(container, "livenessProbe");
        if (!probe)
            continue;
        int interval =
            probe_seconds(probe, "periodSeconds", 10) + probe_seconds(probe, "timeoutSeconds", 1);
        out->delay = MAX(out->delay, probe_seconds(probe, "initialDelaySeconds", 0));
        out->interval = MAX(out->interval, interval);
        out->patience = MAX(out->patience, interval * probe_seconds(probe, "failureThreshold", 3));
    }
}

struct liveness pod_liveness(const cJSON *pod)
{
    struct liveness out = { 0 };
    add_liveness(&out, json_get(pod, "spec.containers"));
    add_liveness(&out, json_get(pod, "spec.initContainers"));
    return out;
}
