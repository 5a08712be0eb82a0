/* Finds the line that explains why a program ended. */
#ifndef CORE_STORE_LOG_EXPLAIN_H
#define CORE_STORE_LOG_EXPLAIN_H

#include "core/base/buf.h"

/*
 * Appends one printable line for `log`, which is the end of a container's log or its termination
 * message. That is the panic, the root cause of the exception or the last error, if the program
 * did not live on after it; otherwise the last line. Appends nothing if the log is blank, holds
 * only stack frames, or is the kubelet's answer that it has no log. The cost is linear in the log.
 */
void log_explain(struct buf *out, const char *log);

#endif
