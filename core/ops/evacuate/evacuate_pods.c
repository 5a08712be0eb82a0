/* Follows each pod of an evacuation: the answer to its eviction, its end, and its replacement. */
#include "core/base/text.h"
#include "core/ops/evacuate/evacuate_parts.h"

#define REFUSAL_RETRY (2 * SECOND)
/* How long a node is watched for a replacement. A StatefulSet makes one only after a pod is gone.
 */
#define RETURN_WATCH SECOND
#define LIKELY_RETURN_WATCH (5 * SECOND)

static struct evacuee *find_pod(struct evacuation *evacuation, size_t site, const char *uid)
{
    for (size_t i = 0; i < evacuation->pod_count; i++)
        if (evacuation->pods[i].site == site && text_is(evacuation->pods[i].uid, uid))
            return &evacuation->pods[i];
    return NULL;
}

static bool replaces_one(const struct evacuation *evacuation, const struct evacuee *pod)
{
    for (const struct evacuee *old = evacuation->pods; old < pod; old++)
        if (text_is(old->owner, pod->owner) &&
            (old->fate == FATE_LEAVING || old->fate == FATE_GONE))
            return true;
    return false;
}

/* A pod that got past the cordon is not evicted, since it would only come back again. */
static void take_newcomer(struct evacuation *evacuation, struct evacuee *pod)
{
    bool lives = pod->fate != FATE_SKIPPED && pod->fate != FATE_LEAVING && !pod->finished;
    pod->fate = lives && replaces_one(evacuation, pod) ? FATE_RETURNED : FATE_SKIPPED;
    pod->why = pod->tolerates_cordon ? "it tolerates the cordon"
                                     : "it bypasses the cordon, as a pod with spec.nodeName does";
    if (lives && pod->fate == FATE_SKIPPED)
        evacuation_say(evacuation, true, "%s came to %s after the cordon, and stays: %s",
                       pod->label, evacuation->sites[pod->site].name, pod->why);
}

static void take_absence(struct evacuation *evacuation, struct evacuee *pod, millis now)
{
    struct site *site = &evacuation->sites[pod->site];
    if (pod->fate == FATE_RETURNED)
        pod->fate = FATE_SKIPPED;
    if (pod->fate == FATE_GONE || pod->fate == FATE_SKIPPED)
        return;
    pod->fate = FATE_GONE;
    evacuation_say(evacuation, false, "%s is gone from %s", pod->label, site->name);
    millis watch = pod->tolerates_cordon ? LIKELY_RETURN_WATCH : RETURN_WATCH;
    if (pod->owner && !pod->finished)
        site->watch_until = MAX(site->watch_until, now + watch);
}

static void tell_of_dead_node(struct evacuation *evacuation, struct site *site)
{
    if (site->down && !site->told_down)
        evacuation_say(evacuation, true, "%s is NotReady. " DEAD_NODE_ADVICE, site->name,
                       site->name);
    site->told_down = site->down;
}

/* By uid, since a StatefulSet gives a pod's name to its replacement. */
void evacuation_take_pods(struct evacuation *evacuation, size_t index, const cJSON *list,
                          bool under_way, millis now)
{
    struct site *site = &evacuation->sites[index];
    JSON_EACH (item, json_get(list, "items")) {
        struct evacuee *pod = find_pod(evacuation, index, json_string(item, "metadata.uid"));
        if (!pod) {
            pod = evacuation_add_pod(evacuation, index, item);
            if (site->closed)
                take_newcomer(evacuation, pod);
            else if (under_way)
                evacuation_say(evacuation, true, "%s came to %s after the plan was made",
                               pod->label, site->name);
        }
        if (pod->fate == FATE_DUE && json_get(item, "metadata.deletionTimestamp"))
            pod->fate = FATE_LEAVING;
        if (pod->fate == FATE_LEAVING && under_way)
            tell_of_dead_node(evacuation, site);
        pod->finalized = json_first(json_get(item, "metadata.finalizers"));
        pod->seen = true;
    }
    for (size_t i = 0; i < evacuation->pod_count; i++) {
        struct evacuee *pod = &evacuation->pods[i];
        if (pod->site == index && !pod->seen)
            take_absence(evacuation, pod, now);
        pod->seen = false;
    }
    site->closed = under_way;
    if (now >= site->watch_until)
        site->watch_until = 0;
}

/* The refusals that kubectl drain waits out, or NULL. The server gives them as causes. */
static const char *passing_refusal(struct arena *arena, const struct reply *reply)
{
    const cJSON *causes = json_get(json_parse_in(arena, reply->body, reply->len), "details.causes");
    const cJSON *cause = json_find(causes, "reason", "DisruptionBudget");
    return json_string(cause ? cause : json_find(causes, "reason", "NamespaceTerminating"),
                       "message");
}

static void hold(struct evacuation *evacuation, struct evacuee *pod, const char *why, bool say)
{
    if (text_is(pod->why, why))
        return;
    pod->why = arena_strdup(&evacuation->arena, why);
    if (say)
        evacuation_say(evacuation, true, "%s must wait: %s", pod->label, why);
}

void evacuation_take_eviction(struct evacuation *evacuation, struct evacuee *pod,
                              const struct reply *reply, millis now)
{
    struct arena arena = { 0 };
    struct error error;
    const char *refusal = reply_ok(reply) ? NULL : passing_refusal(&arena, reply);
    /* An admission webhook may answer 429 for as long as it likes, just as a budget does. */
    pod->attempts.patient = reply->status == 429;
    enum write_outcome outcome = attempts_write(&pod->attempts, reply, now, &error);
    if (outcome == WRITE_DONE) {
        pod->fate = FATE_LEAVING;
        evacuation_say(evacuation, false, "%s %s",
                       evacuation->request.disable_eviction ? "Deleted" : "Evicted", pod->label);
    } else if (refusal) {
        hold(evacuation, pod, refusal, true);
        pod->attempts.retry_at = now + REFUSAL_RETRY;
    } else if (text_contains(error.message, "more than one PodDisruptionBudget")) {
        const char *named = arena_printf(&arena, "it has " MANY_BUDGETS, text_or(pod->budgets, ""));
        hold(evacuation, pod, pod->budget_count > 1 ? named : error.message, false);
        pod->fate = FATE_FAILED;
    } else {
        hold(evacuation, pod, error.message, outcome == WRITE_PENDING);
        if (outcome != WRITE_PENDING && outcome != WRITE_CONFLICT)
            pod->fate = FATE_FAILED;
    }
    arena_free(&arena);
}
