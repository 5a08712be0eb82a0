/*
 * The abort after a failure. It rests on the read that gave the verdict. So if it cannot be sent
 * promptly it is put off, and the release is judged again before the next try.
 */
#include <stdlib.h>

#include "core/base/text.h"
#include "core/ops/action/action.h"
#include "core/ops/wait/wait_parts.h"

void wait_abort_end(struct wait_run *run, struct followed *target, bool left_bad,
                    const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *words = arena_vprintf(&run->scratch, format, args);
    va_end(args);
    wait_say(run, true, "%s: %s", target->label, words);
    free(target->sequel);
    target->sequel = xasprintf("It was %s", words);
    target->left_bad = left_bad;
    if (left_bad && !target->group)
        target->account.entry.abort = ABORT_FAILED;
    target->stage = ENDED;
}

void wait_abort_start(struct wait_run *run, struct followed *target, struct operation *abort)
{
    run->abort = abort;
    run->abort_stored = run->abort_writing = run->abort_hindered = run->abort_spare = false;
    run->busy = target;
}

void wait_abort_begin(struct wait_run *run, struct followed *target,
                      const struct rollout_view *view)
{
    /* If an earlier try did restore the template, this one only finishes its work. */
    bool restored = view->source && !text_is(view->source->id, target->gate.release);
    if (!target->sent && !gate_blames_release(&target->gate, view)) {
        wait_abort_end(run, target, false,
                       "not aborted: the fault did not come with a new pod template");
        return;
    }
    bool stable_now = view->stable && view->stable != view->current;
    struct action_request request = {
        .action = ACTION_ABORT,
        .kind = view->kind,
        .namespace = view->namespace,
        .name = view->name,
        .uid = view->uid,
        .observations = view->observations,
        .revision = restored                       ? view->revision
                    : view->settled && !stable_now ? target->gate.stable
                                                   : 0,
        .accept_guess = true,
        .release = restored ? view->source->id : target->gate.release,
        .context = run->request->context,
        .kubeconfig = run->request->kubeconfig,
        .insist = true,
    };
    const struct cause *root = view_root_cause(view);
    /* The summary alone: the evidence can quote a log, which not every colleague may read. */
    request.reason = arena_printf(&run->scratch, "rolltop wait saw it fail%s%s", root ? ": " : "",
                                  root ? root->summary : "");
    request.why =
        run->request->stop_sync ? text_or(cause_name(target->account.entry.cause), NULL) : NULL;
    wait_abort_start(
        run, target,
        group_action_new(&(struct group_request){ request, .stop_sync = run->request->stop_sync }));
}

static void drop_abort(struct wait_run *run)
{
    if (run->busy->group)
        wait_group_take_abort(run->busy, run->abort);
    run->abort->free(run->abort);
    run->abort = NULL;
    run->busy = NULL;
}

static void put_off(struct wait_run *run, const char *why)
{
    struct followed *target = run->busy;
    wait_say_change(
        run, &target->account,
        &(struct gate_verdict){
            .words = arena_printf(&run->scratch, "the abort has to be tried again: %s", why) });
    xreplace(&target->sequel, why);
    drop_abort(run);
}

bool wait_abort_may_go_on(struct wait_run *run, const struct effect *effect, millis now)
{
    struct reading *reading = &run->busy->reading;
    run->abort_spare = effect->spare;
    run->abort_writing = effect->type == EFFECT_REQUEST && !text_is(effect->request.method, "GET");
    if (!run->abort_writing || run->abort_stored || now - reading->began <= reading->keeps)
        return true;
    reading->keeps = longer_patience(reading->keeps);
    put_off(run, "the server is slow, and the verdict is too old to act on");
    return false;
}

/* False if the abort was put off. */
static bool note_reply(struct wait_run *run, const struct reply *reply, millis now)
{
    struct reading *reading = &run->busy->reading;
    bool hindered = !run->abort_spare && (reply_transient(reply) || reply->status == 401);
    run->abort_hindered |= hindered;
    run->abort_stored |= run->abort_writing && (reply_ok(reply) || reply_uncertain(reply));
    run->busy->sent |= run->abort_stored;
    if (!hindered || run->abort_stored)
        return true;
    struct error why;
    reply_error(reply, &why);
    attempts_read_again(&reading->attempts, reply, now);
    reading->not_before = reading->attempts.retry_at;
    put_off(run, why.message);
    return false;
}

static void take_result(struct wait_run *run, const struct error *result, millis now)
{
    struct followed *target = run->busy;
    if (result->code && run->abort_hindered) {
        put_off(run, result->message);
        return;
    }
    if (result->code) {
        wait_abort_end(run, target, true, "NOT aborted: %s", result->message);
    } else {
        if (run->abort->caveat)
            wait_say(run, true, "%s: warning: %s", target->label, run->abort->caveat);
        target->account.entry.abort = target->group ? ABORT_NONE : ABORT_WRITTEN;
        target->stage = RECOVERING;
        target->deadline = run->request->timeout ? now + run->request->timeout : 0;
        target->reading.not_before = 0;
    }
    drop_abort(run);
}

bool wait_abort_step(struct wait_run *run, const struct event *event, millis now,
                     struct effect *effect)
{
    const char *label = run->busy->label;
    if (event->type == EVENT_REPLY && !note_reply(run, event->reply, now))
        return false;
    *effect = run->abort->step(run->abort, event, now);
    if (effect->type == EFFECT_DONE) {
        take_result(run, effect->result, now);
        return false;
    }
    if (effect->type == EFFECT_ASK) {
        const struct plan *plan = effect->plan;
        for (size_t i = 0; i < plan->change_count; i++)
            wait_say(run, false, "%s: aborting: %s", label, plan->changes[i]);
        for (size_t i = 0; i < plan->warning_count; i++)
            wait_say(run, true, "%s: warning: %s", label, plan->warnings[i]);
    }
    if (effect->type == EFFECT_SAY && effect->progress.warning)
        wait_say(run, true, "%s", effect->progress.line);
    if (effect->type == EFFECT_ASK || effect->type == EFFECT_SAY)
        *effect = (struct effect){ EFFECT_SLEEP, .until = now };
    return true;
}
