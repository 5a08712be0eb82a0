/* A Canary's weights and checks, and what its events say of them. */
#include <string.h>

#include "core/base/text.h"
#include "core/kinds/flagger/flagger.h"

#define LEAST_INTERVAL (10 * SECOND)
/* An event and the status that goes with it are written this far apart at most. */
#define SAME_STEP (5 * SECOND)

enum { MOST_STEPS = 100 };

const cJSON *canary_analysis(const struct rollout_view *view)
{
    return json_get(view->json, "spec.analysis");
}

millis canary_interval(const struct rollout_view *view)
{
    millis interval;
    return chrono_parse_duration(text_or(json_string(canary_analysis(view), "interval"), ""),
                                 &interval)
               ? MAX(interval, LEAST_INTERVAL)
               : MINUTE;
}

const char *canary_webhook(const struct rollout_view *view, const char *type)
{
    return json_string(json_find(json_get(canary_analysis(view), "webhooks"), "type", type),
                       "name");
}

static void add_step(struct rollout_view *view, int weight)
{
    struct canary *canary = &view->canary;
    const char *words = view_printf(view, "weight %d", weight);
    *ARENA_PUSH(view->arena, canary->steps, canary->step_count) = words;
    canary->step += weight < canary->set_weight;
}

static void read_weights(struct rollout_view *view)
{
    const cJSON *analysis = canary_analysis(view);
    struct canary *canary = &view->canary;
    int weight = json_count(view->json, "status.canaryWeight", 0);
    int step = json_count(analysis, "stepWeight", 0), most = json_count(analysis, "maxWeight", 100);
    *canary = (struct canary){ true, .set_weight = weight, .max_weight = 100 };
    /* These phases set the status's weight to 0, and leave the traffic where it was. */
    bool cleared = canary_in_phase(view, "WaitingPromotion");
    canary->actual_weight = cleared ? UNKNOWN : weight;
    if (!json_count(analysis, "iterations", 0) &&
        !text_is(json_string(view->json, "spec.provider"), "kubernetes")) {
        JSON_EACH (listed, step ? NULL : json_get(analysis, "stepWeights"))
            add_step(view, json_count(listed, NULL, 0));
        for (int at = step; step && at < most + step && canary->step_count < MOST_STEPS; at += step)
            add_step(view, MIN(at, 100));
    }
    if (!canary->step_count)
        canary->step = UNKNOWN;
    else if (!canary_in_phase(view, "Progressing") && !canary_in_phase(view, "Waiting"))
        canary->step = (int)canary->step_count;
    if (cleared || (!canary->step_count && !weight))
        canary->set_weight = UNKNOWN;
}

/* The latest warning in that time with this beginning; or with NULL, one that names a cause. */
static const char *warning(struct rollout_view *view, const char *start, millis from, millis to)
{
    static const char *const no_causes[] = { "Rolling back ", "Canary failed!", "Setting canary",
                                             "Progressive traffic", "A/B testing" };
    view_needs(view, RES_WARNINGS);
    struct event_run run = store_events(view->store, EVENTS_WARNING, view->uid);
    for (size_t i = run.count; i-- && run.events[i]->event->at >= from;) {
        const struct cluster_event *event = run.events[i]->event;
        bool wanted = !start || text_starts(event->message, start);
        for (size_t other = 0; !start && other < COUNT(no_causes); other++)
            wanted &= !text_starts(event->message, no_causes[other]);
        if (wanted && event->at <= to)
            return event->message;
    }
    return NULL;
}

/* Flagger begins most with "Halt NAME.NAMESPACE advancement", or "Rolling back NAME.NAMESPACE". */
static const char *gist(const struct rollout_view *view, const char *message)
{
    const char *name = view_printf(view, " %s.%s ", view->name, view->namespace);
    const char *named = message && (text_starts(message, "Halt") || text_starts(message, "Rolling"))
                            ? strstr(message, name)
                            : NULL;
    message = named ? named + strlen(name) : message;
    return text_starts(message, "advancement ") ? message + strlen("advancement ") : message;
}

void canary_read_analysis(struct rollout_view *view)
{
    const cJSON *analysis = canary_analysis(view);
    read_weights(view);
    if (!canary_in_phase(view, "Progressing") && !canary_in_phase(view, "WaitingPromotion"))
        return;
    int failed = json_count(view->json, "status.failedChecks", 0);
    int threshold = MAX(json_count(analysis, "threshold", 1), 1);
    int iterations = json_count(analysis, "iterations", 0);
    if (iterations && canary_in_phase(view, "Progressing"))
        view_add_fact(view, TONE_PLAIN, "Iterations",
                      view_printf(view, "%d of %d",
                                  MIN(json_count(view->json, "status.iterations", 0), iterations),
                                  iterations));
    view_add_fact(view, failed ? TONE_WARNING : TONE_PLAIN, "Failed checks",
                  view_printf(view, "%d; Flagger rolls back at %d", failed, threshold));
    if (!failed)
        return;
    struct cause *cause =
        view_add_cause(view, CAUSE_ANALYSIS_FAILED,
                       view_printf(view, "%d of %d allowed checks failed", failed, threshold));
    cause->revision = view->current;
    cause->quotes = true;
    cause->evidence = gist(view, warning(view, "Halt", view->since, view->now + SAME_STEP));
}

void canary_add_failure(struct rollout_view *view, millis failed_at)
{
    millis from = failed_at - canary_interval(view) - SAME_STEP, to = failed_at + SAME_STEP;
    const char *ending = gist(view, warning(view, "Rolling back ", failed_at - SAME_STEP, to));
    const char *reason =
        text_contains(ending, "webhook") ? NULL : gist(view, warning(view, NULL, from, to));
    const char *name = text_or(json_string(view->json, "spec.targetRef.name"), "?");
    struct cause *cause = view_add_cause(
        view, CAUSE_ANALYSIS_FAILED,
        canary_promotion_failed(view)
            ? view_printf(view, "The promotion failed, and Flagger left all traffic on %s", name)
            : view_printf(view, "Flagger rolled it back to %s" PRIMARY_SUFFIX, name));
    cause->revision = view->current;
    cause->fatal = cause->quotes = true;
    cause->evidence =
        reason && ending ? view_printf(view, "%s (%s)", reason, ending) : text_or(reason, ending);
    if (!cause->evidence)
        cause->advice = "No event says why. Events are dropped after an hour, or when there are "
                        "many. See Flagger's log.";
}
