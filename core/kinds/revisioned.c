#include "core/kinds/revisioned.h"

#include "core/base/text.h"

void revisioned_read(struct rollout_view *view, const char *hash_label, const char *named)
{
    view_read_history(view, &(struct history_keys){ .hash_label = hash_label });
    view->current = view_matching_revision(view);
    /* A newer server adds defaults to the spec that an older revision lacks. */
    if (!view->current && view->observed)
        view->current = view_revision_by_hash(view, named);
    view_read_pods(view);
    view_diagnose(view);
}

bool revisioned_on_delete(const struct rollout_view *view)
{
    return text_is(json_string(view->json, "spec.updateStrategy.type"), "OnDelete");
}

/* A rollout makes each pod soon after the one before became available. */
#define LONGEST_TURN (5 * MINUTE)

/* With no old pod left, only the pods tell a rollout that is ending from one that ended long ago.
 */
static bool ended_earlier(struct rollout_view *view)
{
    const struct revision *current = view->current;
    if (!current || !view->observed || view_old_pods(view))
        return false;
    if (view_faulty(view))
        return current->steady || current->crashing;
    millis last_progress = 0;
    for (size_t i = 0; i < view->pod_count; i++) {
        const struct view_pod *pod = &view->pods[i];
        if (pod->revision != current)
            return false;
        if (pod->available || pod->available_at)
            last_progress = MAX(last_progress, pod->object->pod->ready_since + view->min_ready);
    }
    return last_progress && !view_before(view, last_progress + LONGEST_TURN);
}

struct verdict revisioned_verdict(struct rollout_view *view)
{
    struct verdict verdict = { .settled = !view->complete && ended_earlier(view) };
    for (size_t i = 0; view->complete && i < view->pod_count; i++)
        view->since = MAX(view->since, view->pods[i].object->pod->ready_since);
    if (!revisioned_on_delete(view))
        return verdict;
    view_add_fact(view, TONE_PLAIN, "Strategy", "OnDelete");
    if (view->observed && view_old_pods(view) && !view_faulty(view))
        verdict.held = "Waiting for old pods to be deleted (OnDelete)";
    return verdict;
}
