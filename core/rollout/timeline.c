#include "core/rollout/timeline.h"

#include <string.h>

#include "core/base/text.h"
#include "core/rollout/observations.h"

/* Sorted as they are added, so that entries of one moment keep their order. */
static void add_entry(struct timeline *timeline, struct arena *arena, struct timeline_entry entry)
{
    struct timeline_entry *slot = ARENA_PUSH(arena, timeline->entries, timeline->entry_count);
    for (; slot > timeline->entries && slot[-1].at > entry.at; slot--)
        slot[0] = slot[-1];
    *slot = entry;
}

#define BURST (15 * SECOND)

/* "Created" or "Deleted" for "Created pod: web-1" and "delete Pod db-0 in ..."; else NULL. */
static const char *churn_verb(const struct cluster_event *event)
{
    const char *noun = strchr(event->message, ' ');
    if (!text_starts(noun, " pod: ") && !text_starts(noun, " Pod "))
        return NULL;
    if (text_is(event->reason, "SuccessfulCreate"))
        return "Created";
    return text_is(event->reason, "SuccessfulDelete") ? "Deleted" : NULL;
}

/* A burst of these differs only in the pod's name. One entry stands for it, at its latest time. */
static void add_churn(struct timeline *timeline, struct arena *arena, const char *owner,
                      const struct cluster_event *event)
{
    struct timeline_entry merged = {
        event->at, event->reason, arena_printf(arena, "%s a pod of %s", churn_verb(event), owner),
        event->count, TONE_PLAIN
    };
    size_t kept = 0;
    for (size_t i = 0; i < timeline->entry_count; i++) {
        struct timeline_entry entry = timeline->entries[i];
        if (entry.at > event->at - BURST && entry.at < event->at + BURST &&
            text_is(entry.text, merged.text)) {
            merged.count = MIN(merged.count + entry.count, INT32_MAX / 4);
            merged.at = MAX(merged.at, entry.at);
        } else {
            timeline->entries[kept++] = entry;
        }
    }
    timeline->entry_count = kept;
    add_entry(timeline, arena, merged);
}

/* Pods of one revision all say the same, but for their own names: one entry stands for them. */
static void add_events(struct timeline *timeline, const struct rollout_view *view, const char *uid,
                       bool merge, size_t *budget)
{
    for (const struct object *child = store_children(view->store, uid); child && *budget;
         child = child->next_sibling) {
        if (child->resource != RES_EVENTS && child->resource != RES_WARNINGS)
            continue;
        --*budget;
        struct cluster_event event = *child->event;
        if (churn_verb(&event)) {
            add_churn(timeline, view->arena, store_get(view->store, uid)->name, &event);
            continue;
        }
        if (event.combined && event.count > 1) { /* its count is of different messages */
            event.message = arena_printf(view->arena, "%s, and %d more like it", event.message,
                                         event.count - 1);
            event.count = 1;
        }
        struct timeline_entry *like = NULL;
        for (size_t i = 0; merge && i < timeline->entry_count; i++) {
            struct timeline_entry *entry = &timeline->entries[i];
            if (text_is(entry->source, event.reason) && entry->at > event.at - MINUTE &&
                entry->at < event.at + MINUTE && !strncmp(entry->text, event.message, 32))
                like = entry;
        }
        if (like)
            like->count = MIN(like->count + event.count, INT32_MAX / 4);
        else
            add_entry(timeline, view->arena,
                      (struct timeline_entry){ event.at, event.reason, event.message, event.count,
                                               event.warning ? TONE_WARNING : TONE_PLAIN });
    }
}

struct timeline timeline_build(const struct rollout_view *view)
{
    struct timeline timeline = { 0 };
    size_t budget = 1000;
    add_events(&timeline, view, view->uid, false, &budget);
    for (size_t i = 0; i < view->revision_count; i++) {
        const struct revision *revision = &view->revisions[i];
        if (revision->created)
            add_entry(
                &timeline, view->arena,
                (struct timeline_entry){ revision->created, "Created",
                                         arena_printf(view->arena, "%s, now revision %lld",
                                                      revision->name, (long long)revision->number),
                                         1, TONE_PLAIN });
        if (revision->object != view->object)
            add_events(&timeline, view, revision->uid, true, &budget);
    }
    for (size_t i = 0; i < view->pod_count; i++)
        add_events(&timeline, view, view->pods[i].object->uid, true, &budget);

    const struct observations *observations = view->observations;
    const struct story *story = observations ? observations->story : NULL;
    for (size_t i = 0; story && i < story->note_count; i++)
        add_entry(&timeline, view->arena, story->notes[i]);
    if (story && story->sample_count) {
        timeline.samples = story->samples;
        timeline.sample_count = story->sample_count;
    } else if (observations && observations->sample.at) {
        timeline.samples = &observations->sample;
        timeline.sample_count = 1;
    }
    if (!store_loaded(view->store, RES_EVENTS))
        timeline.gap = text_or(store_reason(view->store, RES_EVENTS), "events are still loading");
    return timeline;
}
