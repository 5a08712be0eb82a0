/* Failure is `false` plus one of these. */
#ifndef CORE_BASE_ERROR_H
#define CORE_BASE_ERROR_H

#include "core/base/mem.h"

/* The values are the program's exit codes. */
enum error_code {
    ERR_NONE = 0,
    ERR_FAILED = 1,  /* the rollout failed, the target is absent, or an action was refused */
    ERR_USAGE = 2,   /* wrong usage, or input that cannot be read */
    ERR_TIMEOUT = 3, /* a wait or a procedure ran out of time */
    ERR_CONNECT = 4, /* no usable kubeconfig, no connection, or credentials refused */
};

struct error {
    enum error_code code;
    char message[1024]; /* one line, with no full stop; may quote untrusted text */
};

/* Both return false. The arguments may point into err->message. */
bool error_set(struct error *err, enum error_code code, const char *format, ...) PRINTF_LIKE(3, 4);
/* Puts "context: " before the message. */
bool error_wrap(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
