/* The logs that the screen has open on the stage. The first is the stage's own `log`. */
#ifndef TESTS_SCREENS_FAKE_LOGS_H
#define TESTS_SCREENS_FAKE_LOGS_H

#include "tests/screens/stage.h"

size_t logs_being_read(const struct session *stage);
/* The test fails if no log of that pod is open. */
struct log_stream *log_of(struct session *stage, const char *pod);
/* As the last log was asked for, without its strings. */
extern struct log_request last_log_request;

#endif
