/* Turning bytes into UTF-8 text, and base64. */
#ifndef CORE_BASE_ENCODING_H
#define CORE_BASE_ENCODING_H

#include "core/base/buf.h"

/*
 * Points *bytes and *len at the same text in UTF-8, with no BOM. UTF-16 is converted into
 * `storage`, which the caller frees. On broken UTF-16 returns false, with the text before the
 * fault.
 */
bool encoding_to_utf8(const char **bytes, size_t *len, struct buf *storage);

void encoding_put_base64(struct buf *out, const char *bytes, size_t len);
/* Takes either alphabet, white space anywhere, and missing padding. */
bool encoding_from_base64(struct buf *out, const char *text, size_t len);

#endif
