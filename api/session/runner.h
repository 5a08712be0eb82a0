/* Carries out an operation's effects, for the screen and the commands alike. */
#ifndef API_SESSION_RUNNER_H
#define API_SESSION_RUNNER_H

#include "core/ops/operation.h"

#define RUN_NEEDS_CLUSTER "a file is read-only: there is no cluster to change"

struct run;
struct session;

/*
 * None is called from inside run_start, run_confirm or run_cancel. Arguments are borrowed for the
 * call, but a plan lasts until run_confirm or run_cancel. `say` may be NULL.
 */
struct run_handler {
    void (*ask)(void *user, struct run *run, const struct plan *plan);
    void (*say)(void *user, const struct progress *progress);
    void (*done)(void *user, const struct error *result); /* the run is gone afterwards */
    void *user;
};

/* Takes the operation. Closing the session cancels the run. */
struct run *run_start(struct session *session, struct operation *operation,
                      const struct run_handler *handler);
/* Answers `ask` with yes. It may ask again, if the target changed meanwhile. */
void run_confirm(struct run *run);
/* Answers `ask` with no, or stops the run wherever it is. No callback follows. */
void run_cancel(struct run *run);

#endif
