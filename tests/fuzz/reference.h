/* Plain cJSON, for the scanners to be compared with. */
#ifndef TESTS_FUZZ_REFERENCE_H
#define TESTS_FUZZ_REFERENCE_H

#include "core/base/text.h"
#include "core/json/json.h"
#include "core/json/scan.h"
#include "tests/fuzz/fuzz.h"

/*
 * NULL also for what only cJSON takes for JSON: a BOM, control characters as white space, and any
 * four bytes after \u.
 */
cJSON *reference_parse(struct span text);

/* In order too, and with any repeated keys. */
bool reference_same(const cJSON *one, const cJSON *other);

#endif
