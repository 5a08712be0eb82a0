#include <string.h>

#include "core/base/text.h"
#include "tui/cli/command.h"

/* clang-format off */
const struct command commands[] = {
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
    { "pause", .usage = "TARGET [--dry-run]", .run = run_action, .action = ACTION_PAUSE,
      .summary = "hold a rollout where it is" },
    { "resume", .usage = "TARGET [--dry-run]", .run = run_action, .action = ACTION_RESUME,
      .summary = "let a paused rollout go on" },
    { "abort", .usage = "TARGET [--to-revision N] [--dry-run]", .run = run_action, .action = ACTION_ABORT,
      .summary = "stop an unfinished rollout, and return to the stable revision",
      .details = "The stable revision is the one that was serving before the rollout began. With no\n"
                 "evidence of one, abort exits 1 and prints the --to-revision line to run." },
    { "rollback", "undo", "TARGET [--to-revision N] [--dry-run]", .run = run_action, .action = ACTION_ROLLBACK,
      .summary = "restore an earlier revision's template; by default the previous one" },
    { "scale", .usage = "TARGET --replicas N [--dry-run]", .run = run_action, .action = ACTION_SCALE,
      .summary = "set the number of pods" },
    { "restart", .usage = "TARGET [--dry-run]", .run = run_action, .action = ACTION_RESTART,
      .summary = "replace every pod" },
    { "set-image", .usage = "TARGET CONTAINER=IMAGE... [--dry-run]", .run = run_action, .action = ACTION_SET_IMAGE,
      .summary = "release new images", .details = "A CONTAINER of * is every container." },
    { "promote", .usage = "TARGET [--full] [--dry-run]", .run = run_action, .action = ACTION_PROMOTE,
      .summary = "move an Argo Rollout past its pause or step" },
    { "retry", .usage = "TARGET [--dry-run]", .run = run_action, .action = ACTION_RETRY,
      .summary = "try an aborted Argo Rollout or a failed DeploymentConfig again" },
    { "hold", .usage = "TARGET --for D [--revision N] [--dry-run]", .run = run_action, .action = ACTION_HOLD,
      .summary = "move the time at which Argo scales an old ReplicaSet down",
      .details = "D counts from now; 0 ends the delay." },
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
    { 0 },
};
/* clang-format on */

const struct command *command_named(const char *name)
{
    for (const struct command *command = commands; command->run; command++)
        if (text_is(command->name, name) || text_is(command->alias, name))
            return command;
    return NULL;
}

const char *command_near(const char *word)
{
    for (const struct command *command = commands; command->run; command++)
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
