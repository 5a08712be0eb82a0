/* Turns the symptoms of single pods into a workload's causes. */
#include <string.h>

#include "core/base/text.h"
#include "core/rollout/symptom.h"
#include "core/rollout/view_build.h"
#include "core/store/event.h"
#include "core/store/log_tail.h"

/* A pod that took longer than this to become ready probably went unready in between. */
#define LONGEST_START (10 * MINUTE)

static const char *const verbs[CAUSE_COUNT][2] = {
    [CAUSE_IMAGE_PULL] = { "cannot pull its image", "cannot pull their image" },
    [CAUSE_CONFIG_ERROR] = { "cannot start a container", "cannot start a container" },
    [CAUSE_MOUNT_FAILED] = { "cannot mount a volume", "cannot mount a volume" },
    [CAUSE_OOM_KILLED] = { "runs out of memory", "run out of memory" },
    [CAUSE_CRASH_LOOP] = { "crashes", "crash" },
    [CAUSE_PROBE_FAILING] = { "fails a probe", "fail a probe" },
    [CAUSE_READINESS_GATE] = { "waits on a readiness gate", "wait on a readiness gate" },
    [CAUSE_UNSCHEDULABLE] = { "cannot be scheduled", "cannot be scheduled" },
    [CAUSE_STUCK_TERMINATING] = { "is stuck terminating", "are stuck terminating" },
};

/* Half as long again as the slowest start of an earlier revision's pod. */
static millis learn_patience(const struct rollout_view *view)
{
    millis slowest = 0;
    for (size_t i = 0; i < view->pod_count; i++) {
        const struct pod *pod = view->pods[i].object->pod;
        millis took = pod->ready_since - pod->started;
        if (view->pods[i].available && pod->started && !pod->restarts && took < LONGEST_START)
            slowest = MAX(slowest, took);
    }
    return slowest * 3 / 2;
}

/* Until the causes are worded, `summary` holds the detail that like pods share. */
static struct cause *group_for(struct rollout_view *view, const struct symptom *symptom,
                               const struct revision *revision)
{
    const char *detail = text_or(symptom->detail, "");
    for (size_t i = 0; i < view->cause_count; i++) {
        struct cause *cause = &view->causes[i];
        if (cause->code == symptom->code && cause->revision == revision &&
            text_is(cause->summary, detail))
            return cause;
    }
    struct cause *cause = view_add_cause(view, symptom->code, detail);
    cause->revision = revision;
    cause->old = view->history_known && (!revision || revision != view->current);
    return cause;
}

/* Keeps to a pod whose log is at hand, else to the first by name, so the answer holds still. */
static void choose_log(struct rollout_view *view, struct cause *cause, const struct object *pod,
                       const struct symptom *symptom)
{
    struct log_tail tail = log_tail_get(view->arena, view->store, pod, symptom->container);
    bool known = tail.line != NULL;
    if (cause->log_pod &&
        (known != cause->log_known ? !known : strcmp(pod->name, cause->log_pod->name) > 0))
        return;
    cause->log_pod = pod;
    cause->log_container = symptom->container;
    cause->log_previous = symptom->log_previous;
    cause->log_known = known;
    if (known && *tail.line)
        cause->evidence = view_printf(view, "Last log line: %s", tail.line);
}

static void note_symptom(struct rollout_view *view, struct view_pod *pod,
                         const struct symptom *symptom)
{
    struct cause *cause = group_for(view, symptom, pod->revision);
    pod->fault = symptom->code;
    cause->pods++;
    cause->fatal |= symptom->fatal;
    cause->evidence = text_or(cause->evidence, symptom->evidence);
    cause->advice = text_or(cause->advice, symptom->advice);
    if (symptom->code == CAUSE_CRASH_LOOP)
        choose_log(view, cause, pod->object, symptom);
    struct revision *revision = pod->revision;
    if (!revision || !pod->replica)
        return;
    revision->faulty++;
    if (symptom->container) {
        revision->crashing++;
        revision->crashed_from_birth += symptom->from_birth;
        revision->longest_run = MAX(revision->longest_run, symptom->run_length);
    }
}

static void word_cause(struct rollout_view *view, struct cause *cause)
{
    const struct revision *revision = cause->revision;
    struct buf text = { 0 };
    int total = 0;
    for (size_t i = 0; i < view->pod_count; i++)
        total += view->pods[i].replica && view->pods[i].revision == revision;
    if (cause->code == CAUSE_STUCK_TERMINATING)
        buf_printf(&text, "%d pod%s", cause->pods, text_plural(cause->pods));
    else
        buf_printf(&text, "%d of %d %spod%s", cause->pods, total,
                   cause->old            ? "old "
                   : view_old_pods(view) ? "new "
                                         : "",
                   text_plural(total));
    if (cause->old && revision && revision->number)
        buf_printf(&text, " (revision %lld)", (long long)revision->number);
    buf_printf(&text, " %s%s%s", verbs[cause->code][cause->pods != 1], *cause->summary ? ": " : "",
               cause->summary);
    cause->summary = arena_adopt(view->arena, &text);
}

/* Beside crashing pods, one that looks well proves nothing until it has outlived their runs. */
static void count_steady(struct rollout_view *view)
{
    for (size_t i = 0; i < view->pod_count; i++) {
        const struct view_pod *pod = &view->pods[i];
        struct revision *revision = pod->revision;
        if (!revision || !pod->available || pod->fault)
            continue;
        millis proven_at = pod->object->pod->ready_since + revision->longest_run + 3 * SECOND;
        if (revision->crashing && view_before(view, proven_at))
            continue;
        revision->steady++;
        revision->serving_since = chrono_sooner(revision->serving_since, pod->object->created);
    }
}

static const char *refusal_in(const cJSON *json)
{
    const cJSON *failure = json_find(json_get(json, "status.conditions"), "type", "ReplicaFailure");
    return text_is(json_string(failure, "status"), "True") &&
                   !text_is(json_string(failure, "reason"), "FailedDelete")
               ? text_or(json_string(failure, "message"), "The server refused them")
               : NULL;
}

/* StatefulSets and DaemonSets report a refusal only as an event, which outlives the refusal. */
static const char *refusal_event(struct rollout_view *view)
{
    view_needs(view, RES_WARNINGS);
    struct cluster_event event =
        event_latest(view->arena, view->store, view->uid, "FailedCreate", NULL);
    millis progress = view->current ? view->current->created : 0;
    for (size_t i = 0; i < view->pod_count; i++) {
        progress = MAX(progress, view->pods[i].object->created);
        /* Within the same second, a pod that is still starting was made after the refusal. */
        if (!view->pods[i].available && view->pods[i].object->created == event.at)
            return NULL;
    }
    return event.at >= progress ? event.message : NULL;
}

static void find_refusal(struct rollout_view *view)
{
    const struct revision *current = view->current;
    bool has_status = current && view->kind->history != RES_CONTROLLER_REVISIONS;
    int missing = has_status ? current->desired - current->current
                             : view->replicas.desired - view->replicas.current;
    const char *refusal = NULL;
    if (missing <= 0)
        return;
    if (view->kind->history == RES_CONTROLLER_REVISIONS)
        refusal = view->observed ? refusal_event(view) : NULL;
    else if (has_status || !view->history_known)
        refusal = refusal_in(has_status ? current->json : view->json);
    if (!refusal)
        return;
    struct cause *cause = view_add_cause(
        view, CAUSE_CREATE_REFUSED,
        view_printf(view, "%d pod%s cannot be created", missing, text_plural(missing)));
    cause->evidence = refusal;
    cause->revision = current;
    cause->pods = missing;
    /* Pods that are on their way in or out may yet free the quota. */
    cause->fatal = true;
    for (size_t i = 0; text_contains(refusal, "exceeded quota") && i < view->pod_count; i++) {
        const struct view_pod *pod = &view->pods[i];
        if (!pod->available && !pod->fault && !pod->object->pod->finished)
            cause->fatal = false;
    }
}

void view_diagnose(struct rollout_view *view)
{
    millis patience = learn_patience(view);
    const char *hint = NULL;
    for (size_t i = 0; i < view->pod_count; i++) {
        struct symptom symptom = symptom_of(view, view->pods[i].object, patience);
        if (symptom.code)
            note_symptom(view, &view->pods[i], &symptom);
        hint = text_or(hint, symptom.hint);
    }
    for (size_t i = 0; i < view->cause_count; i++)
        word_cause(view, &view->causes[i]);
    if (hint && !view->cause_count)
        view_add_fact(view, TONE_PLAIN, "Starting", hint);
    count_steady(view);
    find_refusal(view);
}

bool view_faulty(const struct rollout_view *view)
{
    for (size_t i = 0; i < view->cause_count; i++) {
        const struct cause *cause = &view->causes[i];
        if (!cause->old && cause->code >= CAUSE_CREATE_REFUSED &&
            cause->code <= CAUSE_UNSCHEDULABLE)
            return true;
    }
    return false;
}
