/* Keeps a `read-only: true` from being lost to the way in which it was typed. */
#ifndef TUI_SETTINGS_LOCK_H
#define TUI_SETTINGS_LOCK_H

#include "core/base/error.h"
#include "core/json/json.h"

/*
 * `written` is from document_parse_as_written, and `read` is the same document as it is read.
 * Fails, as "NAME:LINE: cause", if a lock in the first is not in the second, or can match nothing.
 */
bool lock_check(const char *name, const cJSON *written, const cJSON *read, struct error *err);

/*
 * Whether the pattern matches the context, or is its name if `exact`, once what a chat or a word
 * processor did to it is undone. "a, b" and "a|b" stand for both.
 */
bool lock_meant_for(const char *pattern, const char *context, bool exact);

#endif
