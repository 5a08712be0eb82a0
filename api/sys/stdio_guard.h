/* The standard descriptors, at the start and the end of the program. */
#ifndef API_SYS_STDIO_GUARD_H
#define API_SYS_STDIO_GUARD_H

#include "core/base/error.h"

/* Opens /dev/null for any that is closed, or a file or a socket would get its number and our text.
 */
bool stdio_guard_open(struct error *err);
/* Fails if any standard output was lost, unless that is because its reader has gone. */
bool stdio_guard_flush(struct error *err);

#endif
