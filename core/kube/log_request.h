/* Asking for a container's log. */
#ifndef CORE_KUBE_LOG_REQUEST_H
#define CORE_KUBE_LOG_REQUEST_H

#include "core/base/arena.h"

struct log_request {
    const char *namespace, *pod, *container;
    bool previous;
    int tail_lines;
};

/* It has a query, to which more can be added after "&". */
char *log_path(struct arena *arena, const struct log_request *request);

#endif
