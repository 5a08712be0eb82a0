#include "api/session/runner.h"

#include <stdlib.h>

#include "api/session/session_parts.h"
#include "api/sys/backoff.h"
#include "core/base/text.h"
#include "core/ops/offline_get.h"

struct job {
    struct job *next;
    struct session *session;
    struct operation *operation;
    struct job_handler handler;
    struct http_call *call;
    ev_timer timer;
    struct buf account; /* what was confirmed, for the timeline */
    bool watching, asking, wrote, previewed;
    bool in_handler, cancelled;
};

static void job_free(struct job *job)
{
    struct job **link = &job->session->jobs;
    while (*link && *link != job)
        link = &(*link)->next;
    if (*link)
        *link = job->next;
    http_cancel(job->call);
    ev_timer_stop(job->session->loop, &job->timer);
    job->operation->free(job->operation);
    buf_free(&job->account);
    free(job);
}

static void advance(struct job *job, const struct event *event);

static void on_reply(void *user, const struct reply *reply)
{
    struct job *job = user;
    job->call = NULL;
    advance(job, &(struct event){ EVENT_REPLY, reply });
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    advance(timer->data, &(struct event){ .type = EVENT_GO });
}

static void ask(struct job *job, const struct plan *plan)
{
    buf_truncate(&job->account, 0);
    for (size_t i = 0; i < plan->change_count; i++)
        buf_printf(&job->account, " %s", plan->changes[i]);
    job->asking = true;
    job->handler.ask(job->handler.user, job, plan);
}

static void finish(struct job *job, const struct error *outcome)
{
    struct error result = *outcome;
    struct job_handler handler = job->handler;
    if (job->wrote) {
        char *note = xasprintf("%s.%s", result.message, result.code ? "" : buf_text(&job->account));
        session_note(job->session, job->operation->uid, note);
        free(note);
    }
    job_free(job);
    handler.done(handler.user, &result);
}

static void carry_out(struct job *job, const struct effect *effect)
{
    struct session *session = job->session;
    switch (effect->type) {
    case EFFECT_REQUEST:
        job->wrote |= !text_is(effect->request.method, "GET") && !session->read_only;
        job->call =
            http_send(session_http(session), &effect->request,
                      &(struct http_handler){ NULL, on_reply, job, session_timeout(session) });
        break;
    case EFFECT_WATCH:
    case EFFECT_SLEEP:
        job->watching = effect->type == EFFECT_WATCH;
        if (effect->until || !job->watching)
            timer_after(session->loop, &job->timer, effect->until - session_now(session));
        break;
    case EFFECT_SAY:
        timer_after(session->loop, &job->timer, 0);
        if (job->wrote && effect->progress.line)
            session_note(session, job->operation->uid, effect->progress.line);
        if (job->handler.say)
            job->handler.say(job->handler.user, &effect->progress);
        break;
    default:
        ask(job, effect->plan);
    }
}

/* With a file, an operation gets as far as its plan, all at one moment, and no further. */
static struct effect preview(struct job *job, const struct event *event)
{
    static const struct error refusal = { ERR_FAILED, JOB_NEEDS_CLUSTER };
    struct effect refused = { EFFECT_DONE, .result = &refusal };
    struct operation *operation = job->operation;
    if (!operation->previews || job->previewed)
        return refused;
    job->previewed = true;
    millis now = session_now(job->session);
    struct effect effect = operation->step(operation, event, now);
    while (effect.type == EFFECT_REQUEST && text_is(effect.request.method, "GET")) {
        struct arena arena = { 0 };
        struct reply reply =
            stored_reply(&arena, job->session->store, effect.request.path, operation->uid);
        effect = operation->step(operation, &(struct event){ EVENT_REPLY, &reply }, now);
        arena_free(&arena);
    }
    return effect.type == EFFECT_ASK || effect.type == EFFECT_DONE ? effect : refused;
}

static void advance(struct job *job, const struct event *event)
{
    job->watching = false;
    struct effect effect =
        job->session->connection
            ? job->operation->step(job->operation, event, session_now(job->session))
            : preview(job, event);
    if (effect.type == EFFECT_DONE) {
        finish(job, effect.result);
        return;
    }
    job->in_handler = true;
    carry_out(job, &effect);
    job->in_handler = false;
    if (job->cancelled)
        job_free(job);
}

struct job *job_start(struct session *session, struct operation *operation,
                      const struct job_handler *handler)
{
    struct job *job = xmalloc(sizeof *job);
    *job = (struct job){ session->jobs, session, operation, .handler = *handler };
    session->jobs = job;
    ev_init(&job->timer, on_timer);
    job->timer.data = job;
    timer_after(session->loop, &job->timer, 0);
    session_touch(session);
    return job;
}

void job_confirm(struct job *job)
{
    if (job->asking)
        timer_after(job->session->loop, &job->timer, 0);
    job->asking = false;
}

void job_cancel(struct job *job)
{
    job->cancelled = true;
    if (!job->in_handler)
        job_free(job);
}

void jobs_wake(struct session *session)
{
    for (struct job *job = session->jobs; job; job = job->next)
        if (job->watching)
            timer_after(session->loop, &job->timer, 0);
}
