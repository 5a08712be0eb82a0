#include "core/rollout/observations.h"

#include <stdlib.h>
#include <string.h>

#define PROVED_AFTER MINUTE
#define SCALING_LASTS (2 * MINUTE)

enum { MOST_SAMPLES = 256, MOST_NOTES = 100 };

static uint64_t release_of(const struct rollout_view *view)
{
    return view->source ? map_hash(view->source->id) : 0;
}

static struct revision *revision_of(const struct healthy_spell *spell,
                                    const struct rollout_view *view)
{
    for (size_t i = 0; spell->revision && i < view->revision_count; i++)
        if (map_hash(view->revisions[i].uid) == spell->revision)
            return &view->revisions[i];
    return NULL;
}

static bool long_enough(const struct healthy_spell *spell, millis now)
{
    return (spell->until ? spell->until : now) - spell->from >= PROVED_AFTER;
}

/* With no readiness probe, a release that crashes looks healthy until its first crash. */
static bool disproved(const struct healthy_spell *spell, const struct rollout_view *view)
{
    const struct revision *revision = revision_of(spell, view);
    return revision && revision->crashing && !revision->steady && !long_enough(spell, view->now);
}

struct revision *witness_last_good(const struct witness *witness, const struct rollout_view *view)
{
    for (size_t i = 0; witness && i < COUNT(witness->spells); i++) {
        struct revision *revision = revision_of(&witness->spells[i], view);
        if (revision && !disproved(&witness->spells[i], view))
            return revision;
    }
    return NULL;
}

bool witness_proved(const struct witness *witness, const struct revision *revision, millis now)
{
    return witness && witness->spells[0].revision == map_hash(revision->uid) &&
           long_enough(&witness->spells[0], now);
}

millis witness_scaling_until(const struct witness *witness, const struct rollout_view *view)
{
    if (!witness || !witness->first_look)
        return 0;
    millis at = witness->desired != view->replicas.desired ? view->now : witness->scaled_at;
    return at ? at + SCALING_LASTS : 0;
}

millis witness_left_budget(const struct witness *witness, const struct rollout_view *view)
{
    if (!witness || !witness->kept_budget || witness->desired != view->replicas.desired)
        return 0;
    return witness->left_budget_at ? witness->left_budget_at : view->now;
}

millis witness_release_began(const struct witness *witness, const struct rollout_view *view)
{
    if (!witness || !witness->release || !view->source)
        return 0;
    return witness->release == release_of(view) ? witness->release_began : view->now;
}

static void begin_spell(struct witness *witness, const struct rollout_view *view)
{
    struct healthy_spell spell = { map_hash(view->current->uid), 0, 0 };
    if (witness->spells[0].revision == spell.revision) {
        /* A spell that broke off early starts again, so brief ones never add up to a proof. */
        if (!witness->spells[0].until || long_enough(&witness->spells[0], view->now))
            spell.from = witness->spells[0].from;
    } else {
        memmove(witness->spells + 1, witness->spells, sizeof witness->spells - sizeof spell);
    }
    for (size_t i = 0; i < view->pod_count; i++)
        if (view->pods[i].available)
            spell.from = chrono_sooner(spell.from, view->pods[i].object->pod->ready_since);
    spell.from = chrono_sooner(spell.from, view->now);
    witness->spells[0] = spell;
}

/* Joining in the middle, rolltop may see the stable revision's pods just before they go. */
static void note_serving(struct witness *witness, const struct rollout_view *view)
{
    const struct revision *stable = view->stable;
    if (!stable || !stable->steady || witness->spells[0].revision == map_hash(stable->uid))
        return;
    memmove(witness->spells + 1, witness->spells, sizeof witness->spells - sizeof *witness->spells);
    witness->spells[0] =
        (struct healthy_spell){ map_hash(stable->uid), stable->serving_since, view->now };
}

static void observe_health(struct witness *witness, const struct rollout_view *view)
{
    struct healthy_spell *spells = witness->spells;
    const struct revision *current = view->current;
    bool well = current && view->stable == current && view->replicas.desired > 0 &&
                (view->state == STATE_HEALTHY || (view->complete && !view->cause_count));
    if (well)
        begin_spell(witness, view);
    else if (spells[0].revision && !spells[0].until)
        spells[0].until = view->now;
    note_serving(witness, view);
    for (size_t i = COUNT(witness->spells); i--;) {
        if (disproved(&spells[i], view)) {
            memmove(spells + i, spells + i + 1, sizeof witness->spells - (i + 1) * sizeof *spells);
            spells[COUNT(witness->spells) - 1] = (struct healthy_spell){ 0 };
        }
    }
}

static void observe_size(struct witness *witness, const struct rollout_view *view)
{
    if (witness->first_look && witness->desired != view->replicas.desired) {
        witness_note(witness, view->now, TONE_PLAIN,
                     arena_printf(view->arena, "Scaled from %d to %d", witness->desired,
                                  view->replicas.desired));
        witness->scaled_at = view->now;
        witness->kept_budget = false;
    }
    witness->desired = view->replicas.desired;
    if (view->state == STATE_HEALTHY)
        witness->scaled_at = 0;
    if (!view->budget.exceeded) {
        witness->kept_budget = true;
        witness->left_budget_at = 0;
    } else if (!witness->left_budget_at) {
        witness->left_budget_at = view->now;
    }
}

static struct story *story_of(struct witness *witness)
{
    if (!witness->story)
        witness->story = xcalloc(1, sizeof *witness->story);
    return witness->story;
}

static void add_sample(struct story *story, struct sample sample)
{
    if (story->sample_count == MOST_SAMPLES) { /* keep the span, at half the detail */
        story->sample_count /= 2;
        for (size_t i = 0; i < story->sample_count; i++)
            story->samples[i] = story->samples[2 * i];
    }
    story->samples = xrealloc(story->samples, (story->sample_count + 1) * sizeof sample);
    story->samples[story->sample_count++] = sample;
}

static void observe_availability(struct witness *witness, const struct rollout_view *view)
{
    int updated = MAX(view->replicas.updated_available, 0);
    struct sample last = witness->sample;
    struct sample sample = { view->now, MAX(view->replicas.available - updated, 0), updated,
                             view->replicas.desired };
    if (last.at && last.old_available == sample.old_available &&
        last.new_available == sample.new_available && last.desired == sample.desired)
        return;
    if (last.at) {
        if (!story_of(witness)->sample_count)
            add_sample(witness->story, last);
        add_sample(witness->story, sample);
    }
    witness->sample = sample;
}

static void observe_news(struct witness *witness, const struct rollout_view *view)
{
    const struct cause *root = view_root_cause(view);
    enum cause_code cause = root ? root->code : CAUSE_NONE;
    uint64_t release = release_of(view);
    if (witness->release && release && witness->release != release) {
        witness->release_began = view->now;
        witness_note(witness, view->now, TONE_PLAIN, "The pod template changed");
    }
    witness->release = release;
    if (cause == CAUSE_NOT_OBSERVED)
        return;
    if (witness->first_look && (witness->state != view->state || witness->cause != cause)) {
        enum tone tone = view->state == STATE_HEALTHY    ? TONE_GOOD
                         : view->state <= STATE_DEGRADED ? TONE_BAD
                                                         : TONE_PLAIN;
        witness_note(
            witness, view->now, tone,
            arena_printf(view->arena, "Now %s: %s", state_name(view->state), view->message));
    }
    witness->state = view->state;
    witness->cause = cause;
}

void witness_observe(struct witness *witness, const struct rollout_view *view)
{
    if (view->stale || (view->loading && !view->pods_known))
        return;
    observe_health(witness, view);
    observe_size(witness, view);
    observe_availability(witness, view);
    observe_news(witness, view);
    witness->first_look = chrono_sooner(witness->first_look, view->now);
}

void witness_note(struct witness *witness, millis at, enum tone tone, const char *text)
{
    struct story *story = story_of(witness);
    if (story->note_count == MOST_NOTES) {
        free((char *)story->notes[0].text);
        memmove(story->notes, story->notes + 1, --story->note_count * sizeof *story->notes);
    }
    story->notes = xrealloc(story->notes, (story->note_count + 1) * sizeof *story->notes);
    story->notes[story->note_count++] =
        (struct timeline_entry){ at, "seen", xstrdup(text), 1, tone };
}

void witness_free(struct witness *witness)
{
    struct story *story = witness->story;
    if (!story)
        return;
    for (size_t i = 0; i < story->note_count; i++)
        free((char *)story->notes[i].text);
    free(story->notes);
    free(story->samples);
    free(story);
    witness->story = NULL;
}
