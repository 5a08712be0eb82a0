/* Finds the line that explains why a program ended. */
#ifndef CORE_STORE_LOG_EXPLAIN_H
#define CORE_STORE_LOG_EXPLAIN_H

#include "core/base/buf.h"

/*
 * Appends one printable line for `log`, which is the end of a container's log or its termination
 * message. Appends nothing if the log is blank.
 */
void log_explain(struct buf *out, const char *log);

#endif
