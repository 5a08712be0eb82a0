#include "core/record/gaps.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_SILENCE (RECORDING_TICK + 5 * SECOND)
/* rolltop 1.0 did not notice a sleep. Its probe took 5 s to find that the connection had died. */
#define PROBE_VERDICT (6 * SECOND)

/* Only the state and the reason are read from the line of an entry that has been parsed. */
static const char stale_line[] =
    "{\"state\":\"stale\",\"reason\":\"the recording has a gap here; the recorder was stopped or "
    "asleep\"}";

struct feed_state {
    const struct recorded *live; /* its latest sync entry, if that says live or polling */
    bool doubted;
};

struct marker {
    struct buf entries;
    struct feed_state *feeds; /* by resource_index */
    millis trusted_at;        /* when the doubt ends, or 0 */
};

static void set_doubt(struct marker *marker, bool doubted, millis at)
{
    for (size_t i = 0; i < catalog_size(); i++) {
        struct feed_state *feed = &marker->feeds[i];
        if (!feed->live || feed->doubted == doubted)
            continue;
        struct recorded entry = *feed->live;
        entry.at = at;
        if (doubted)
            entry.line = (struct span){ stale_line, strlen(stale_line) };
        buf_add(&marker->entries, &entry, sizeof entry);
        feed->doubted = doubted;
    }
}

static bool follows_gap(const struct recording *recording, size_t i)
{
    return i && recording->entries[i].at - recording->entries[i - 1].at > LONGEST_SILENCE;
}

static void pass_entry(struct marker *marker, const struct recorded *entry)
{
    if (marker->trusted_at && marker->trusted_at <= entry->at) {
        set_doubt(marker, false, marker->trusted_at);
        marker->trusted_at = 0;
    }
    buf_add(&marker->entries, entry, sizeof *entry);
    if (entry->type != RECORDED_SYNC || !entry->resource)
        return;
    struct span state = scan_member(entry->line, "state");
    bool live = scan_is(state, "live") || scan_is(state, "polling");
    marker->feeds[resource_index(entry->resource)] =
        (struct feed_state){ live ? entry : NULL, false };
}

void gaps_mark(struct recording *recording)
{
    bool any = false;
    for (size_t i = 0; i < recording->count; i++)
        any |= follows_gap(recording, i);
    if (!any)
        return;
    struct marker marker = { .feeds = xcalloc(catalog_size(), sizeof *marker.feeds) };
    for (size_t i = 0; i < recording->count; i++) {
        const struct recorded *entry = &recording->entries[i];
        if (follows_gap(recording, i)) {
            set_doubt(&marker, true, entry[-1].at + RECORDING_TICK);
            marker.trusted_at = entry->at + PROBE_VERDICT;
        }
        pass_entry(&marker, entry);
    }
    free(marker.feeds);
    free(recording->entries);
    recording->count = marker.entries.len / sizeof *recording->entries;
    recording->entries = (void *)marker.entries.data;
}
