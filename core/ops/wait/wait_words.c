/* What `wait` prints. */
#include "core/base/text.h"
#include "core/ops/wait/wait_parts.h"

/* A kubelet that rejects pods can leave hundreds. */
enum { MOST_ENDED_PODS_TOLD = 5, LONGEST_VERDICT = 600 };

void wait_say(struct wait_run *run, bool warning, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *line = arena_vprintf(&run->speech, format, args);
    va_end(args);
    *ARENA_PUSH(&run->speech, run->lines, run->line_count) =
        (struct progress){ .line = line, .warning = warning };
}

const char *wait_in_full(struct wait_run *run, const struct gate_verdict *verdict)
{
    const char *words = text_or(verdict->words, "still loading");
    return verdict->outlook ? arena_printf(&run->scratch, "%s%s %s", words,
                                           text_ends(words, ".") ? "" : ".", verdict->outlook)
                            : words;
}

void wait_say_change(struct wait_run *run, struct followed *target,
                     const struct gate_verdict *verdict)
{
    if (!verdict->words ||
        (text_is(target->said, verdict->words) && target->said_tries == verdict->tries))
        return;
    xreplace(&target->said, verdict->words);
    target->said_tries = verdict->tries;
    wait_say(run, false, "%s: %s", target->label, wait_in_full(run, verdict));
}

void wait_report(struct wait_run *run, const struct rollout_view *view)
{
    for (size_t i = 0; i < view->cause_count; i++)
        wait_say(run, false, "  cause %s: %s", cause_name(view->causes[i].code),
                 view->causes[i].message);
    for (size_t i = 0; i < view->revision_count; i++) {
        const struct revision *revision = &view->revisions[i];
        if (revision != view->current && revision != view->stable && revision->desired <= 0 &&
            revision->current <= 0)
            continue;
        wait_say(run, false, "  %s %s %s, revision %lld%s: %d of %d available",
                 revision == view->current ? "new" : "old", view->kind->history->kind,
                 revision->name, (long long)revision->number,
                 revision == view->stable ? " (stable)" : "", MAX(revision->available, 0),
                 MAX(revision->desired, 0));
    }
    int ended = 0;
    for (size_t i = 0; i < view->pod_count; i++) {
        const struct view_pod *pod = &view->pods[i];
        if (pod->object->pod->finished && ++ended > MOST_ENDED_PODS_TOLD)
            continue;
        wait_say(run, false, "  pod %s is %savailable (%s)", pod->object->name,
                 pod->available ? "" : "not ", pod->object->pod->status);
    }
    if (ended > MOST_ENDED_PODS_TOLD)
        wait_say(run, false, "  and %d more that have ended", ended - MOST_ENDED_PODS_TOLD);
    if (!view->pods_known)
        wait_say(run, false, "  %s", view->pods_problem);
}

static int badness(const struct followed *target)
{
    return target->left_bad ? 3 : target->code == ERR_FAILED ? 2 : target->code != ERR_NONE;
}

void wait_sum_up(struct wait_run *run)
{
    const struct followed *worst = run->targets;
    for (size_t i = 0; i < run->request->count; i++)
        worst = badness(&run->targets[i]) > badness(worst) ? &run->targets[i] : worst;
    if (!worst->code)
        return;
    /* A long cause must not push the abort's fate off the end of the line. */
    const char *end = worst->verdict;
    while (*end && (!worst->sequel || end - worst->verdict < LONGEST_VERDICT))
        text_next(&end);
    const char *gap = !worst->sequel                   ? ""
                      : *end                           ? "... "
                      : text_ends(worst->verdict, ".") ? " "
                                                       : ". ";
    error_set(&run->result, worst->code, "%s %s: %.*s%s%s", worst->label,
              worst->code == ERR_TIMEOUT ? "timed out" : "failed", (int)(end - worst->verdict),
              worst->verdict, gap, text_or(worst->sequel, ""));
}
