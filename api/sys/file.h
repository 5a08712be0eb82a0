#ifndef API_SYS_FILE_H
#define API_SYS_FILE_H

#include "core/base/buf.h"
#include "core/base/error.h"

/*
 * Appends a whole file, or standard input for "-", to `out`, which the caller frees either way.
 * Under `ulimit -v`, the limit is at most a sixth of that. Failure is ERR_USAGE, as "PATH: cause".
 */
bool file_read(const char *path, size_t limit, struct buf *out, struct error *err);
/* The path as messages should give it. */
const char *file_label(const char *path);

#endif
