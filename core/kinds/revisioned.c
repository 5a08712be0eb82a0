#include "core/kinds/revisioned.h"

#include "core/text.h"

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

/* With no old pod left, only the pods tell a rollout that is ending from one that ended long ago.
 */
static bool ended_earlier(const struct rollout_view *view)
{
    const struct revision *current = view->current;
    if (!current || view_old_pods(view))
        return false;
    if (view_faulty(view))
        return current->steady || current->crashing;
    for (size_t i = 0; i < view->pod_count; i++) {
        const struct view_pod *pod = &view->pods[i];
        if (!pod->available && (!pod->replica || (!pod->object->pod->restarts &&
                                                  view->now - pod->object->created < 10 * MINUTE)))
            return false;
    }
    return view->observed && view->pod_count && (size_t)current->available < view->pod_count;
}

struct verdict revisioned_verdict(struct rollout_view *view)
{
    struct verdict verdict = { .settled = ended_earlier(view) };
    for (size_t i = 0; view->complete && i < view->pod_count; i++)
        view->since = MAX(view->since, view->pods[i].object->pod->ready_since);
    if (!revisioned_on_delete(view))
        return verdict;
    view_add_fact(view, TONE_PLAIN, "Strategy", "OnDelete");
    if (view->observed && view_old_pods(view) && !view_faulty(view))
        verdict.held = "Waiting for old pods to be deleted (OnDelete)";
    return verdict;
}
