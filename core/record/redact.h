/*
 * Takes secrets out of what is recorded. A value becomes a keyed hash, so a diff still shows that
 * it changed; the key is never stored, so nobody can test guesses against the hash.
 */
#ifndef CORE_RECORD_REDACT_H
#define CORE_RECORD_REDACT_H

#include "core/base/map.h"
#include "core/json/json.h"

/* Start from { .key = random }. */
struct redactor {
    uint64_t key[2];
    struct map known; /* the hashes of the env values seen, to spot them in messages and logs */
    struct arena hashes;
};

/* Changes `item`, a tree in the arena, in place. */
void redact_item(struct redactor *redactor, struct arena *arena, cJSON *item);
const char *redact_text(const struct redactor *redactor, struct arena *arena, const char *text);
void redactor_free(struct redactor *redactor);

/* SipHash-2-4. */
uint64_t redact_hash(const uint64_t key[2], const void *bytes, size_t len);

#endif
