/* The recording format, as docs/formats.md describes it. Every version must stay readable. */
#ifndef CORE_RECORD_RECORDING_H
#define CORE_RECORD_RECORDING_H

#include "core/json/scan.h"
#include "core/rollout/workload_list.h"

enum { RECORDING_VERSION = 1 };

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

struct recorded {
    millis at;
    struct span line;
    bool tick;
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
void recording_apply(const struct recorded *entry, struct store *store,
                     struct workload_list *workloads);

#endif
