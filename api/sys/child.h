/* What every program that rolltop starts needs. */
#ifndef API_SYS_CHILD_H
#define API_SYS_CHILD_H

#include "core/base/arena.h"

/*
 * Our own environment, then each list of NAME=VALUE. Of two with one name, the later is kept. The
 * lists and the result end with NULL, and either list may be NULL.
 */
char **child_environment(struct arena *arena, const char *const *first, const char *const *later);

/* Call it in the child. It undoes what rolltop ignores, catches or blocks, and is signal-safe. */
void child_reset_signals(void);

#endif
