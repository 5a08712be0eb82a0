/* A moment that may be known only to lie between two others. */
#ifndef CORE_BASE_WHEN_H
#define CORE_BASE_WHEN_H

#include "core/base/chrono.h"

/* The two are equal if the moment is known. 0 leaves that end open. */
struct when {
    millis earliest, latest;
};

struct when when_exactly(millis moment);
bool when_is_exact(struct when when);
/* For its age: "" if that is known, ">" if it is the least that it can be, "<" if the most. */
const char *when_sign(struct when when);
/* That sign and the age, or "?". */
struct chrono_text when_age(struct when when, millis now);

#endif
