/* Files as people and tools save them: JSON or YAML, in UTF-8 or UTF-16, with a BOM or CRLF. */
#ifndef CORE_DOCUMENT_H
#define CORE_DOCUMENT_H

#include "core/error.h"
#include "core/json.h"

/*
 * On success *out is an array, which the caller deletes, of every document that is not empty.
 * Failure is ERR_USAGE, as "NAME:LINE: cause".
 */
bool document_parse(const char *name, const char *bytes, size_t len, cJSON **out,
                    struct error *err);
void document_write_yaml(struct buf *out, const cJSON *node);

#endif
