#include <string.h>

#include "core/base/text.h"
#include "tui/cli/command.h"

/* clang-format off */
static const struct command fixed[] = {
    { .usage = "[TARGET] [--record FILE]", .run = run_screen,
      .summary = "the live screen; prints status when the output is no terminal" },
    { "status", .usage = "[TARGET] [-o text|json]", .run = run_status,
      .summary = "one look at the workloads, and why any is stuck",
      .details = "Exits 0 whatever state they are in; wait is the command that judges." },
    { "history", .usage = "TARGET [-o text|json]", .run = run_history,
      .summary = "list the revisions, and what each changed" },
    { "diff", .usage = "TARGET [REV_A [REV_B]]", .run = run_diff,
      .summary = "compare two revisions, field by field",
      .details = "REV_A is by default the stable revision, or else the previous one. REV_B is by\n"
                 "default the current template." },
    { "wait", .run = run_wait,
      .usage = "TARGET... [--for COND]... [--timeout 10m] [--settle 10s] [--check-budget] "
               "[--no-fail-fast] [--abort-on-failure]",
      .summary = "wait for rollouts, and fail as soon as one cannot succeed",
      .details = "COND is complete (the default), observed, revision=N, image=IMAGE, updated=N or\n"
                 "condition=TYPE:REASON. Exits 0 when all hold, 1 on failure, 3 on time-out." },
    { .run = run_action }, /* stands for a row for each action */
    { "rolling-update", "rollingupdate", .run = run_rolling_update,
      .usage = "OLD [NEW] (--image IMAGE [--container NAME] | -f FILE | --rollback) [--update-period 1m] "
               "[--timeout 5m] [--deployment-label-key KEY] [--image-pull-policy POLICY] "
               "[--validate] [--dry-run] [-o json|yaml|name]",
      .summary = "replace a ReplicationController, one pod at a time",
      .details = "Without NEW, --image keeps the old name. Run it again to resume after a stop.\n"
                 "--timeout limits each wait, and --poll-interval (3s) the time between looks." },
    { "evacuate", .run = run_evacuate,
      .usage = "(NODE... | -l LABELS) [--pod-selector LABELS] [--cordon] [--force] [--grace-period N] "
               "[--delete-emptydir-data] [--disable-eviction] [--timeout D] [--dry-run]",
      .summary = "move the pods off nodes, within their disruption budgets",
      .details = "Here -l selects nodes, and pods of every namespace move. A node must be\n"
                 "unschedulable already, unless --cordon is given." },
    { "record", .usage = "FILE [--duration D]", .run = run_record,
      .summary = "record what happens, for --from",
      .details = "Runs until the duration is over, or until Ctrl-C." },
    { "demo", .usage = "", .run = run_demo, .summary = "play a recording that is built in" },
    { "completion", .usage = "bash|zsh|fish", .run = run_completion, .offline = true,
      .summary = "print a shell's completion script",
      .details = "Try it with: source <(rolltop completion bash). make install puts all three in place." },
    { "version", .usage = "", .run = run_version, .offline = true, .summary = "print the version" },
    { "help", .usage = "[COMMAND]", .run = run_help, .offline = true, .summary = "explain a command" },
};
/* clang-format on */

static struct command command_for(const struct action *action)
{
    return (struct command){ action->name,    action->alias, action->usage,   action->summary,
                             action->details, run_action,    .action = action };
}

const struct command *commands(void)
{
    static struct arena arena;
    static struct command *all;
    if (all)
        return all;
    size_t count = 0;
    for (size_t i = 0; i < COUNT(fixed); i++) {
        if (fixed[i].run != run_action) {
            *ARENA_PUSH(&arena, all, count) = fixed[i];
            continue;
        }
        for (const struct action *action = NULL; (action = action_next(action));)
            *ARENA_PUSH(&arena, all, count) = command_for(action);
    }
    *ARENA_PUSH(&arena, all, count) = (struct command){ 0 };
    return all;
}

const struct command *command_named(const char *name)
{
    for (const struct command *command = commands(); command->run; command++)
        if (text_is(command->name, name) || text_is(command->alias, name))
            return command;
    return NULL;
}

const char *command_near(const char *word)
{
    for (const struct command *command = commands(); command->run; command++)
        if (command->name && text_near(word, command->name))
            return command->name;
    return NULL;
}

bool command_takes(const struct command *command, enum flag_id flag)
{
    if (flag < FLAG_RECORD)
        return true;
    for (const char *at = command->usage; *at;) {
        size_t len = strcspn(at, " []()|");
        if (len == 2 ? at[0] == '-' && at[1] == flags[flag].letter
                     : len == strlen(flags[flag].name) + 2 && text_starts(at, "--") &&
                           text_starts(at + 2, flags[flag].name))
            return true;
        at += len + (at[len] != '\0');
    }
    return false;
}
