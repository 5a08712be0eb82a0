/* Asking for a container's log, and reading the answer. */
#ifndef CORE_KUBE_LOG_REQUEST_H
#define CORE_KUBE_LOG_REQUEST_H

#include "core/base/arena.h"
#include "core/base/chrono.h"

enum { LOG_ALL_LINES = -1 };

struct log_request {
    const char *namespace, *pod, *container;
    millis since;    /* or 0. The server rounds it down to a second */
    int tail_lines;  /* or LOG_ALL_LINES */
    int limit_bytes; /* or 0 */
    bool previous, follow, timestamps;
};

char *log_path(struct arena *arena, const struct log_request *request);

/* When a line was written, counted from 1970. Many lines can share a millisecond. */
typedef int64_t nanos;
#define NANOS_PER_MILLI 1000000

/* Steps over the time that the kubelet put before a line, and returns it; 0 if there is none. */
nanos log_take_time(const char **line);
/* The kubelet answers this with status 200, in place of a log. */
bool log_is_refusal(const char *text);

#endif
