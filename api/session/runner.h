/* Carries out an operation's effects, for the screen and the commands alike. */
#ifndef API_SESSION_RUNNER_H
#define API_SESSION_RUNNER_H

#include "core/ops/operation.h"

#define JOB_NEEDS_CLUSTER "a file is read-only: there is no cluster to change"

struct job;
struct session;

/*
 * None is called from inside job_start, job_confirm or job_cancel. Arguments are borrowed for the
 * call, but a plan lasts until job_confirm or job_cancel. `say` may be NULL.
 */
struct job_handler {
    void (*ask)(void *user, struct job *job, const struct plan *plan);
    void (*say)(void *user, const struct progress *progress);
    void (*done)(void *user, const struct error *result); /* the job is gone afterwards */
    void *user;
};

/* Takes the operation. Closing the session cancels the job. */
struct job *job_start(struct session *session, struct operation *operation,
                      const struct job_handler *handler);
/* Answers `ask` with yes. It may ask again, if the target changed meanwhile. */
void job_confirm(struct job *job);
/* Answers `ask` with no, or stops the job wherever it is. No callback follows. */
void job_cancel(struct job *job);

#endif
