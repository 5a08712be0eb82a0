/* The recording format, as docs/formats.md describes it. Every version must stay readable. */
#ifndef CORE_RECORD_RECORDING_H
#define CORE_RECORD_RECORDING_H

#include "core/json/scan.h"
#include "core/store/store.h"

enum { RECORDING_VERSION = 1 };
#define RECORDING_TICK (10 * SECOND)

/* Each appends one line. */
void recording_put_header(struct buf *out, const char *context, const char *namespace, millis at);
void recording_put_item(struct buf *out, millis at, enum store_entry entry,
                        const struct resource *resource, const cJSON *item);
void recording_put_loaded(struct buf *out, millis at, const struct resource *resource);
void recording_put_sync(struct buf *out, millis at, const struct resource *resource, enum sync sync,
                        const char *reason);
void recording_put_note(struct buf *out, millis at, const char *uid, const char *text);
/* Says only that the recorder still ran. */
void recording_put_tick(struct buf *out, millis at);

enum recorded_type {
    RECORDED_PUT,
    RECORDED_DELETE,
    RECORDED_LOADED,
    RECORDED_SYNC,
    RECORDED_ACTION,
    RECORDED_TICK,
    RECORDED_UNKNOWN
};

struct recorded {
    millis at; /* first, for chrono_count_until */
    struct span line;
    enum recorded_type type;
    const struct resource *resource; /* NULL if the entry changes nothing in a store */
    /* With a resource: what it sets, which for an object is its uid. */
    const char *subject;
    const struct recorded *earlier, *later; /* the nearest with that subject, or NULL */
};

struct recording {
    struct arena arena;
    const char *context, *namespace; /* the namespace is NULL for all */
    struct recorded *entries;
    size_t count;
    size_t unknown; /* entries of a sort that this version does not know */
    millis start, end;
    const char *notice; /* that it was cut short, or NULL */
};

bool recording_recognise(struct span text);
/* Borrows the text. Free the recording whether or not this succeeds. */
bool recording_parse(struct recording *out, const char *name, struct span text, struct error *err);
void recording_free(struct recording *recording);
/* How many entries there are up to and at that moment. */
size_t recording_count_until(const struct recording *recording, millis moment);
/* Brings an empty store to the state before the first entry. */
void recording_prepare(struct store *store);
/* Takes a store from the state after `from` entries to the state after `to`, in either order. */
void recording_move(const struct recording *recording, struct store *store, size_t from, size_t to);

#endif
