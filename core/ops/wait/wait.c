#include "core/ops/wait/wait.h"

#include <stdlib.h>

#include "core/base/text.h"
#include "core/ops/action/action.h"
#include "core/rollout/view_build.h"

/* A kubelet that rejects pods can leave hundreds. */
enum { MOST_ENDED_PODS_TOLD = 5 };

enum stage {
    FOLLOWING,
    CONFIRMING, /* it has passed, provided that the link is still alive */
    ABORTING,
    RECOVERING,
    PASSED,
    FAILED,
};

struct followed {
    const char *uid;
    char *label, *path;
    char *said; /* its last line */
    int said_tries;
    char *verdict; /* why it passed or failed */
    struct gate gate;
    struct gate return_gate; /* judges the revision that an abort went back to */
    enum stage stage;
    millis deadline, confirm_after;
    int done, total;
    bool aborted; /* there was something to write; a controller may have gone back by itself */
};

struct wait_run {
    struct operation operation;
    const struct wait_request *request;
    struct followed *targets;
    struct followed *busy;   /* the one that the last effect was for, unless it was to watch */
    struct operation *abort; /* its abort */
    struct arena scratch;
    struct arena speech; /* lines that wait to be said */
    struct progress *lines;
    size_t line_count, lines_said;
    int done, total;
    millis wake;
    struct error result;
};

static void say(struct wait_run *run, bool warning, const char *format, ...) PRINTF_LIKE(3, 4);

static void say(struct wait_run *run, bool warning, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *line = arena_vprintf(&run->speech, format, args);
    va_end(args);
    *ARENA_PUSH(&run->speech, run->lines, run->line_count) =
        (struct progress){ .line = line, .warning = warning };
}

static const char *in_full(struct wait_run *run, const struct gate_verdict *verdict)
{
    const char *words = text_or(verdict->words, "still loading");
    return verdict->outlook ? arena_printf(&run->scratch, "%s%s %s", words,
                                           text_ends(words, ".") ? "" : ".", verdict->outlook)
                            : words;
}

/* A countdown alone is no news. */
static void say_change(struct wait_run *run, struct followed *target,
                       const struct gate_verdict *verdict)
{
    if (!verdict->words ||
        (text_is(target->said, verdict->words) && target->said_tries == verdict->tries))
        return;
    xreplace(&target->said, verdict->words);
    target->said_tries = verdict->tries;
    say(run, false, "%s: %s", target->label, in_full(run, verdict));
}

static void report(struct wait_run *run, const struct rollout_view *view)
{
    for (size_t i = 0; i < view->cause_count; i++)
        say(run, false, "  cause %s: %s", cause_name(view->causes[i].code),
            view->causes[i].message);
    for (size_t i = 0; i < view->revision_count; i++) {
        const struct revision *revision = &view->revisions[i];
        if (revision != view->current && revision != view->stable && revision->desired <= 0 &&
            revision->current <= 0)
            continue;
        say(run, false, "  %s %s %s, revision %lld%s: %d of %d available",
            revision == view->current ? "new" : "old", view->kind->history->kind, revision->name,
            (long long)revision->number, revision == view->stable ? " (stable)" : "",
            MAX(revision->available, 0), MAX(revision->desired, 0));
    }
    int ended = 0;
    for (size_t i = 0; i < view->pod_count; i++) {
        const struct view_pod *pod = &view->pods[i];
        if (pod->object->pod->finished && ++ended > MOST_ENDED_PODS_TOLD)
            continue;
        say(run, false, "  pod %s is %savailable (%s)", pod->object->name,
            pod->available ? "" : "not ", pod->object->pod->status);
    }
    if (ended > MOST_ENDED_PODS_TOLD)
        say(run, false, "  and %d more that have ended", ended - MOST_ENDED_PODS_TOLD);
    if (!view->pods_known)
        say(run, false, "  %s", view->pods_problem);
}

/* A failure outranks a time-out, and otherwise the first one stands. */
static void fail(struct wait_run *run, struct followed *target, enum error_code code,
                 const char *words)
{
    target->stage = FAILED;
    say(run, true, "%s: %s: %s", target->label, code == ERR_TIMEOUT ? "TIMED OUT" : "FAILED",
        words);
    if (!run->result.code || (run->result.code == ERR_TIMEOUT && code != ERR_TIMEOUT))
        error_set(&run->result, code, "%s %s: %s", target->label,
                  code == ERR_TIMEOUT ? "timed out" : "failed", words);
}

static void begin_abort(struct wait_run *run, struct followed *target,
                        const struct rollout_view *view)
{
    if (!view_release_at_fault(view)) {
        say(run, true, "%s: not aborted: the fault did not come with a new pod template",
            target->label);
        return;
    }
    bool stable_now = view->stable && view->stable != view->current;
    run->abort = action_new(&(struct action_request){
        .action = ACTION_ABORT,
        .kind = view->kind,
        .namespace = view->namespace,
        .name = view->name,
        .uid = view->uid,
        .observations = view->observations,
        .revision = view->settled && !stable_now ? target->gate.stable : 0,
        .accept_guess = true,
        .release = target->gate.release,
        .insist = true,
    });
    target->stage = ABORTING;
    run->busy = target;
}

static void follow(struct wait_run *run, struct followed *target, const struct rollout_view *view)
{
    const struct wait_request *request = run->request;
    target->gate.deadline = target->deadline;
    struct gate_verdict verdict = gate_look(&target->gate, &request->rules, view);
    bool late = target->deadline && view->now >= target->deadline;
    if (verdict.type == GATE_PASSED && view->now >= target->confirm_after) {
        xreplace(&target->verdict, verdict.words);
        target->stage = CONFIRMING;
        run->busy = target;
    } else if (verdict.type > GATE_PASSED) {
        fail(run, target, ERR_FAILED, verdict.words);
        report(run, view);
        if (verdict.type == GATE_FAILED && request->abort_on_failure)
            begin_abort(run, target, view);
    } else if (late) {
        fail(run, target, ERR_TIMEOUT,
             arena_printf(view->arena, "after %s, %s", chrono_age(request->timeout).text,
                          in_full(run, &verdict)));
        report(run, view);
    } else if (verdict.type == GATE_PASSED) {
        run->wake = chrono_sooner(run->wake, target->confirm_after);
    } else {
        say_change(run, target, &verdict);
        run->wake = chrono_sooner(run->wake, verdict.look_again);
    }
}

static void recover(struct wait_run *run, struct followed *target, const struct rollout_view *view)
{
    /* The feeds may not show the abort yet. */
    bool shown = !target->aborted || view->state == STATE_ABORTED || !view->source ||
                 !text_is(view->source->id, target->gate.release);
    if (shown && gate_recovered(view)) {
        say(run, false, "%s: back on %s: %s", target->label,
            view->stable && view->stable->template ? view->stable->template->images[0]
                                                   : "the earlier revision",
            view->message);
        target->stage = FAILED;
        return;
    }
    struct gate_rules rules = run->request->rules;
    rules.conditions = &(struct wait_condition){ .type = FOR_COMPLETE };
    rules.condition_count = 1;
    rules.check_budget = false;
    struct gate_verdict verdict = { 0 };
    if (shown && target->aborted && view->state != STATE_ABORTED) {
        verdict = gate_look(&target->return_gate, &rules, view);
    }
    if (verdict.type == GATE_FAILED || (target->deadline && view->now >= target->deadline)) {
        say(run, true, "%s: it has not recovered: %s", target->label, view->message);
        report(run, view);
        target->stage = FAILED;
    } else if (shown) {
        say_change(run, target, &(struct gate_verdict){ .words = view->message });
        run->wake = chrono_sooner(run->wake, verdict.look_again);
    }
}

static void look_at(struct wait_run *run, struct followed *target)
{
    arena_reset(&run->scratch);
    const struct rollout_view *view =
        run->request->view(run->request->user, target->uid, &run->scratch);
    if (!target->label) {
        target->label =
            view ? xasprintf("%s/%s", view->kind->short_name, view->name) : xstrdup("it");
        target->path = view ? xstrdup(resource_path(&run->scratch, view->kind->resource,
                                                    view->namespace, view->name))
                            : NULL;
    }
    if (!view || view->object->deleted_by) {
        fail(run, target, ERR_FAILED, "it was deleted");
        return;
    }
    target->total = MAX(view->replicas.desired, 0);
    target->done = MIN(MAX(view->replicas.updated_available, 0), target->total);
    (target->stage == FOLLOWING ? follow : recover)(run, target, view);
    run->wake = chrono_sooner(run->wake, target->deadline);
}

/* A link that died silently looks like a rollout in which nothing more goes wrong. */
static void take_confirmation(struct wait_run *run, const struct reply *reply, millis now)
{
    struct followed *target = run->busy;
    bool alive = reply->status && reply->status < 500;
    target->stage = alive ? PASSED : FOLLOWING;
    target->confirm_after = now + SECOND;
    if (alive)
        say(run, false, "%s: %s", target->label, target->verdict);
    run->busy = NULL;
}

/* True if the effect is to be passed on. */
static bool step_abort(struct wait_run *run, const struct event *event, millis now,
                       struct effect *effect)
{
    struct followed *target = run->busy;
    *effect = run->abort->step(run->abort, event, now);
    if (effect->type == EFFECT_ASK) {
        const struct plan *plan = effect->plan;
        target->aborted = true;
        for (size_t i = 0; i < plan->change_count; i++)
            say(run, false, "%s: aborting: %s", target->label, plan->changes[i]);
        for (size_t i = 0; i < plan->warning_count; i++)
            say(run, true, "%s: warning: %s", target->label, plan->warnings[i]);
        return false;
    }
    if (effect->type != EFFECT_DONE)
        return true;
    if (effect->result->code)
        say(run, true, "%s: it could not be aborted: %s", target->label, effect->result->message);
    target->stage = effect->result->code ? FAILED : RECOVERING;
    target->deadline = run->request->timeout ? now + run->request->timeout : 0;
    run->abort->free(run->abort);
    run->abort = NULL;
    run->busy = NULL;
    return false;
}

/* Looks at each target until one needs a request. False when there is nothing left to wait for. */
static bool look_at_all(struct wait_run *run)
{
    bool open = false;
    int done = 0, total = 0;
    run->wake = 0;
    for (size_t i = 0; i < run->request->count; i++) {
        struct followed *target = &run->targets[i];
        if (!run->busy && target->stage < PASSED)
            look_at(run, target);
        open |= target->stage < PASSED;
        done += target->done;
        total += target->total;
    }
    if (done != run->done || total != run->total)
        (void)ARENA_PUSH(&run->speech, run->lines, run->line_count);
    run->done = done;
    run->total = total;
    /* One failure decides the exit code. Only an abort is worth staying for. */
    return open && (run->result.code != ERR_FAILED || run->request->abort_on_failure);
}

static struct effect next_line(struct wait_run *run)
{
    struct progress progress = run->lines[run->lines_said++];
    progress.done = run->done;
    progress.total = run->total;
    return (struct effect){ EFFECT_SAY, .progress = progress };
}

static struct effect wait_step(struct operation *self, const struct event *event, millis now)
{
    struct wait_run *run = (struct wait_run *)self;
    if (run->lines_said < run->line_count)
        return next_line(run);
    arena_reset(&run->speech);
    run->lines = NULL;
    run->line_count = run->lines_said = 0;
    for (size_t i = 0; !run->targets[0].label && run->request->timeout && i < run->request->count;
         i++)
        run->targets[i].deadline = now + run->request->timeout;

    struct effect effect;
    if (run->abort && step_abort(run, event, now, &effect))
        return effect;
    if (run->busy && !run->abort && event->type == EVENT_REPLY)
        take_confirmation(run, event->reply, now);
    else if (run->busy && !run->abort)
        return (struct effect){ EFFECT_REQUEST, .request = { "GET", run->busy->path, NULL, NULL } };
    bool open = look_at_all(run);
    if (run->line_count)
        return next_line(run);
    if (open)
        return (struct effect){ run->busy ? EFFECT_SLEEP : EFFECT_WATCH,
                                .until = run->busy ? now : run->wake };
    return (struct effect){ EFFECT_DONE, .result = &run->result };
}

static void wait_free(struct operation *self)
{
    struct wait_run *run = (struct wait_run *)self;
    for (size_t i = 0; i < run->request->count; i++) {
        free(run->targets[i].label);
        free(run->targets[i].path);
        free(run->targets[i].said);
        free(run->targets[i].verdict);
        gate_free(&run->targets[i].gate);
        gate_free(&run->targets[i].return_gate);
    }
    if (run->abort)
        run->abort->free(run->abort);
    arena_free(&run->scratch);
    arena_free(&run->speech);
    free(run->targets);
    free(run);
}

struct operation *wait_new(const struct wait_request *request)
{
    struct wait_run *run = xcalloc(1, sizeof *run);
    run->operation = (struct operation){ .step = wait_step, .free = wait_free, .lengthy = true };
    run->request = request;
    run->targets = xcalloc(request->count, sizeof *run->targets);
    for (size_t i = 0; i < request->count; i++)
        run->targets[i].uid = request->uids[i];
    return &run->operation;
}
