#include "core/timeline.h"

#include <string.h>

#include "core/event.h"
#include "core/text.h"
#include "core/witness.h"

/* Sorted as they are added, so that entries of one moment keep their order. */
static void add_entry(struct timeline *timeline, struct arena *arena, struct timeline_entry entry)
{
    struct timeline_entry *slot = ARENA_PUSH(arena, timeline->entries, timeline->entry_count);
    for (; slot > timeline->entries && slot[-1].at > entry.at; slot--)
        slot[0] = slot[-1];
    *slot = entry;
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
        struct cluster_event event = event_read(view->arena, child);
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

    const struct witness *witness = view->witness;
    const struct story *story = witness ? witness->story : NULL;
    for (size_t i = 0; story && i < story->note_count; i++)
        add_entry(&timeline, view->arena, story->notes[i]);
    if (story && story->sample_count) {
        timeline.samples = story->samples;
        timeline.sample_count = story->sample_count;
    } else if (witness && witness->sample.at) {
        timeline.samples = &witness->sample;
        timeline.sample_count = 1;
    }
    if (!store_loaded(view->store, RES_EVENTS))
        timeline.gap = text_or(store_reason(view->store, RES_EVENTS), "events are still loading");
    return timeline;
}
