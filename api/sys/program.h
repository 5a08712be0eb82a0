/* Finds a program as Go's exec.LookPath does. */
#ifndef API_SYS_PROGRAM_H
#define API_SYS_PROGRAM_H

#include "core/base/arena.h"

/* A command with a slash is a path, and any other is looked for in PATH. NULL if it is not there.
 */
const char *program_find(const char *command, struct arena *arena);

#endif
