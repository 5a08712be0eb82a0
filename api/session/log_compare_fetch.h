/* Reads the logs that a comparison asks for, round by round. */
#ifndef API_SESSION_LOG_COMPARE_FETCH_H
#define API_SESSION_LOG_COMPARE_FETCH_H

#include "core/logs/log_compare.h"

struct log_compare_fetch;
struct session;

/*
 * Borrows the comparison until it is closed. `ended`, which may be NULL, is called from the loop
 * each time that a log has been read. With no cluster, the comparison is done at once.
 */
struct log_compare_fetch *log_compare_fetch_open(struct session *session,
                                                 struct log_comparison *comparison,
                                                 void (*ended)(void *user), void *user);
/* Takes NULL. */
void log_compare_fetch_close(struct log_compare_fetch *fetch);

#endif
