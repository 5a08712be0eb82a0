/* changes. */
#include <ev.h>

#include "api/session/runner.h"
#include "core/base/text.h"
#include "core/ops/journal/journal.h"
#include "tui/cli/command.h"
#include "tui/cli/output.h"
#include "tui/cli/report.h"

static void on_done(void *user, const struct error *result)
{
    (void)result;
    --*(int *)user;
}

/* NULL for a file. */
static struct metadata_read *read_the_rest(struct invocation *call)
{
    if (session_replay(call->session))
        return NULL;
    for (const struct resource *const *each = journal_resources; *each; each++)
        session_want(call->session, *each);
    command_settle(call, 0);
    struct metadata_read *read = metadata_read_new(NULL);
    journal_ask(read, session_workloads(call->session), session_now(call->session));
    int running = 0;
    for (; running < METADATA_WORKERS; running++)
        run_start(call->session, metadata_read_worker(read),
                  &(struct run_handler){ .done = on_done, .user = &running });
    while (running)
        ev_run(call->loop, EVRUN_ONCE);
    return read;
}

static const char *describe(struct arena *arena, const struct journal_entry *entry)
{
    struct buf out = { 0 };
    buf_puts(&out, journal_summary(arena, entry, "->"));
    if (entry->user_count)
        buf_printf(&out, "; used by %s", entry->users[0]);
    if (entry->user_count > 1)
        buf_printf(&out, " and %zu more", entry->user_count - 1);
    if (entry->fate)
        buf_printf(&out, " (%s)", entry->fate);
    if (entry->reason || entry->change_cause) {
        buf_separate(&out, ". ");
        buf_printf(&out, "%s: %s", entry->reason ? "Reason" : "Change-cause",
                   text_or(entry->reason, entry->change_cause));
    }
    return text_or(arena_adopt(arena, &out), "-");
}

static void print_entries(const struct journal *journal, bool with_namespace)
{
    struct table table = { .columns = 7 + with_namespace };
    struct arena scratch = { 0 };
    bool bounds = false, guesses = false;
    table_header(&table, with_namespace ? "UTC AGE NAMESPACE OBJECT TYPE REV PROGRAM CHANGE"
                                        : "UTC AGE OBJECT TYPE REV PROGRAM CHANGE");
    for (size_t i = 0; i < journal->count; i++, arena_reset(&scratch)) {
        const struct journal_entry *entry = &journal->entries[i];
        table_cell(&table, "%s", journal_time(&scratch, entry, journal->now));
        table_cell(&table, "%s", entry->undated ? "?" : when_age(entry->when, journal->now).text);
        if (with_namespace)
            table_cell(&table, "%s", entry->namespace);
        table_cell(&table, "%s", entry->label);
        table_cell(&table, "%s", entry->type);
        table_cell(&table, "%s", figure_revision(entry->revision).text);
        table_cell(&table, "%s", journal_program(&scratch, entry));
        table_cell(&table, "%s", describe(&scratch, entry));
        bounds |= !entry->undated && !when_is_exact(entry->when);
        guesses |= entry->guess;
    }
    table_print(&table, "");
    arena_free(&scratch);
    if (bounds || guesses || journal->gap_count)
        print_gap();
    if (bounds)
        print_line("A time with <= is the latest that it can have been. The change may be older.");
    if (guesses)
        print_line(
            "A program with ? wrote to the object just then, but may not have made the change.");
}

static void print_journal(const struct journal *journal, bool with_namespace)
{
    if (journal->count)
        print_entries(journal, with_namespace);
    else
        print_line("No change was found since %s%s.", chrono_time(journal->since).text,
                   journal->gap_count ? ", but not everything could be checked" : "");
    for (size_t i = 0; i < journal->gap_count; i++)
        print_line("Unknown: %s", journal->gaps[i]);
}

bool run_changes(struct invocation *call)
{
    struct options *options = call->options;
    const struct row *row;
    int json;
    millis span = options_number(options, FLAG_SINCE, JOURNAL_SPAN);
    if (!options_output(options, "text json", &json, &call->err) ||
        (options->arg_count && !options_take_target(options, &call->err)) ||
        !options_done(options, &call->err))
        return false;
    if (span <= 0)
        return error_set(&call->err, ERR_USAGE, "--since takes a duration above 0, such as 30m");
    options->session.once = options->session.consistent = true;
    if (!(options->session.target_count ? command_load_target(call, &row) : command_load(call)))
        return false;
    struct metadata_read *read = read_the_rest(call);
    struct journal journal =
        journal_build(session_workloads(call->session), read, session_now(call->session), span);
    const char *empty = session_health(call->session).empty;
    if (empty)
        print_problem("%s", empty);
    if (json) {
        print_json(report_journal(&journal), 0);
        print_gap();
    } else if (!empty) {
        print_journal(&journal, !session_namespace(call->session));
    }
    journal_free(&journal);
    metadata_read_free(read);
    return true;
}
