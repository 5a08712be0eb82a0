/* Runs an operation for a command: prints its plan and its progress. */
#include <ev.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/session/runner.h"
#include "api/sys/steady.h"
#include "core/base/text.h"
#include "tui/cli/command.h"
#include "tui/cli/output.h"

enum { BAR_CELLS = 30 };

struct operating {
    struct invocation *call;
    bool finished;
    bool terminal, bar_shown;
};

static void clear_bar(struct operating *operating)
{
    if (operating->bar_shown)
        fputs("\r\033[K", stdout);
    operating->bar_shown = false;
}

static void on_say(void *user, const struct progress *progress)
{
    struct operating *operating = user;
    clear_bar(operating);
    long long seconds = (steady_now() - operating->call->timed_from) / SECOND;
    if (progress->line && operating->call->timed_from)
        print_line("[%lld:%02lld] %s", seconds / 60, seconds % 60, progress->line);
    else if (progress->line)
        print_line("%s", progress->line);
    if (operating->terminal && progress->total > 0) {
        int filled = (int)((int64_t)progress->done * BAR_CELLS / progress->total);
        putchar('[');
        for (int cell = 0; cell < BAR_CELLS; cell++)
            putchar(cell < filled ? '#' : '-');
        printf("] %d/%d", progress->done, progress->total);
        operating->bar_shown = true;
    }
    fflush(stdout);
}

static void print_plan(const struct session *session, const struct plan *plan)
{
    print_line("%s%s%s, context %s%s", plan->title, plan->namespace ? " in namespace " : "",
               text_or(plan->namespace, ""), session_context(session),
               plan->replanned ? " (a new plan, because the target changed)" : "");
    for (size_t i = 0; i < plan->change_count; i++)
        print_line("  %s", plan->changes[i]);
    if (plan->before && plan->after)
        print_diff(plan->before, plan->after, "    ");
    if (plan->hands_over_to)
        print_line("  " HANDS_OVER, plan->hands_over_to);
    if (plan->reason)
        print_line("  Reason: %s", plan->reason);
    for (size_t i = 0; i < plan->warning_count; i++)
        print_line("  Warning: %s", plan->warnings[i]);
}

static void on_ask(void *user, struct run *run, const struct plan *plan)
{
    struct operating *operating = user;
    clear_bar(operating);
    print_plan(operating->call->session, plan);
    if (operating->call->options->values[FLAG_DRY_RUN].number) {
        if (session_replay(operating->call->session))
            print_line("Replay: planned from the file as of %s. Nothing can be changed.",
                       chrono_time(session_now(operating->call->session)).text);
        else
            print_line("Dry run: nothing was changed.");
        operating->finished = true;
        run_cancel(run);
    } else {
        run_confirm(run);
    }
    fflush(stdout);
}

static void on_done(void *user, const struct error *result)
{
    struct operating *operating = user;
    clear_bar(operating);
    if (result->code)
        operating->call->err = *result;
    else if (*result->message)
        print_line("%s", result->message);
    operating->finished = true;
}

bool command_operate(struct invocation *call, struct operation *operation)
{
    if (session_replay(call->session) && !call->options->values[FLAG_DRY_RUN].number) {
        error_set(&call->err, ERR_FAILED, RUN_NEEDS_CLUSTER "%s",
                  operation->previews ? "; --dry-run shows the plan" : "");
        operation->free(operation);
        return false;
    }
    struct operating operating = { call, .terminal = isatty(STDOUT_FILENO) &&
                                                     !text_is(getenv("TERM"), "dumb") };
    run_start(call->session, operation,
              &(struct run_handler){ on_ask, on_say, on_done, &operating });
    while (!operating.finished)
        ev_run(call->loop, EVRUN_ONCE);
    return !call->err.code;
}

bool command_operate_aside(struct invocation *call, struct operation *operation)
{
    fflush(stdout);
    int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (saved >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    bool ok = command_operate(call, operation);
    fflush(stdout);
    if (saved >= 0) {
        dup2(saved, STDOUT_FILENO);
        close(saved);
    }
    return ok;
}
