#include "core/ops/wait/wait.h"

#include "api/sys/steady.h"
#include "core/base/text.h"
#include "tui/cli/command.h"
#include "tui/cli/wait_report.h"

static bool read_conditions(struct options *options, struct gate_rules *rules, struct error *err)
{
    const struct flag_value *given = &options->values[FLAG_FOR];
    size_t count = MAX(given->count, 1);
    if (count > MOST_CONDITIONS)
        return error_set(err, ERR_USAGE, "--for can be given at most %d times", MOST_CONDITIONS);
    struct wait_condition *conditions = arena_array(&options->arena, count, sizeof *conditions);
    for (size_t i = 0; i < count; i++)
        if (!wait_condition_parse(given->count ? given->all[i] : "complete", &conditions[i], err))
            return false;
    *rules = (struct gate_rules){
        .conditions = conditions,
        .condition_count = count,
        .settle = options_number(options, FLAG_SETTLE, 10 * SECOND),
        .check_budget = options->values[FLAG_CHECK_BUDGET].number,
        .await_liveness = !options->values[FLAG_SETTLE].text,
        .fail_fast = !options->values[FLAG_NO_FAIL_FAST].number,
    };
    return true;
}

/* In `wait deploy web api`, as for kubectl, the kind holds for every name. */
static bool read_targets(struct options *options, struct error *err)
{
    const struct kind *shared = options->arg_count > 1 ? kind_named(options->args[0]) : NULL;
    if (!options->arg_count && options->session.selector)
        return true;
    do {
        if (!options_take_target(options, err))
            return false;
        struct target *last =
            (struct target *)&options->session.targets[options->session.target_count - 1];
        last->kind = last->kind || last->release ? last->kind : shared;
    } while (options->arg_count);
    return true;
}

static bool in_a_group(struct invocation *call, const struct wait_request *request,
                       const struct row *row)
{
    const struct store *store = session_store(call->session);
    for (size_t i = 0; i < request->group_count; i++)
        if (group_has(&request->groups[i], store, store_get(store, row->uid),
                      &call->options->arena))
            return true;
    return false;
}

static bool find_groups(struct invocation *call, struct wait_request *request)
{
    const struct session_config *config = &call->options->session;
    struct group *groups =
        arena_array(&call->options->arena, config->target_count + 1, sizeof *groups);
    request->groups = groups;
    if (!config->target_count)
        return command_find_group(call, NULL, &groups[request->group_count++]);
    for (const struct target *target = config->targets;
         target < config->targets + config->target_count; target++) {
        size_t at = 0;
        while (at < request->group_count && !text_is(groups[at].release, target->name))
            at++;
        if (target->release && at == request->group_count &&
            !command_find_group(call, target, &groups[request->group_count++]))
            return false;
    }
    return true;
}

static bool find_workloads(struct invocation *call, struct wait_request *request)
{
    struct options *options = call->options;
    const char **uids = arena_array(&options->arena, options->session.target_count, sizeof *uids);
    request->uids = uids;
    for (size_t i = 0; i < options->session.target_count; i++) {
        const struct row *row;
        if (options->session.targets[i].release)
            continue;
        if (!workload_list_resolve(session_workloads(call->session), &options->session.targets[i],
                                   &row, &call->err))
            return false;
        if (request->abort_on_failure && !kind_supports(row->kind, ACTION_ABORT, &call->err))
            return false;
        size_t at = 0;
        while (at < request->count && !text_is(uids[at], row->uid))
            at++;
        if (at < request->count || in_a_group(call, request, row))
            continue;
        const char **uid = arena_take(&options->arena, sizeof *uid);
        *uid = arena_strdup(&options->arena, row->uid);
        /* A group knows what to make of a Job that is deleted as it ends. */
        if (row->kind->ends)
            ((struct group *)request->groups)[request->group_count++] = (struct group){
                arena_printf(&options->arena, "%s/%s", row->kind->short_name, row->name),
                arena_strdup(&options->arena, row->namespace), .uids = uid, .uid_count = 1
            };
        else
            uids[request->count++] = *uid;
    }
    return true;
}

static struct rollout_view *view_of(void *session, const char *uid, struct arena *arena, millis now)
{
    return session_view_at(session, uid, arena, now);
}

static bool wait_for(struct invocation *call, struct wait_request *request, bool aside)
{
    struct options *options = call->options;
    options->session.consistent = true;
    /* Even the shortest time-out gets one look. */
    call->load_limit = request->timeout ? MAX(request->timeout, 15 * SECOND) : 0;
    if (!command_load(call) || !find_groups(call, request) || !find_workloads(call, request))
        return false;
    /* Better now than when a release has failed and the pipeline counts on the abort. */
    if (request->abort_on_failure && session_read_only(call->session))
        return error_set(&call->err, ERR_FAILED,
                         "--abort-on-failure cannot work in read-only mode");
    /* A pod that is ready may be failing its liveness probe, or being evicted. */
    session_want(call->session, RES_WARNINGS);
    request->user = call->session;
    request->feeds = session_workloads(call->session);
    request->context = session_login_names(call->session).context;
    request->kubeconfig = session_login_names(call->session).kubeconfig;
    return (aside ? command_operate_aside : command_operate)(call, wait_new(request));
}

bool run_wait(struct invocation *call)
{
    struct options *options = call->options;
    struct wait_outcome outcome = { 0 };
    struct wait_request request = {
        .timeout = options_number(options, FLAG_TIMEOUT, 10 * MINUTE),
        .abort_on_failure = options->values[FLAG_ABORT_ON_FAILURE].number,
        .stop_sync = options->values[FLAG_STOP_SYNC].number,
        .view = view_of,
        .outcome = &outcome,
    };
    struct wait_report report = { .outcome = &outcome, .result = &call->err };
    int format;
    if (!read_targets(options, &call->err) ||
        !read_conditions(options, &request.rules, &call->err) ||
        !options_output(options, "text json", &format, &call->err))
        return false;
    if (options->session.from)
        return error_set(&call->err, ERR_USAGE, "wait needs a cluster, not --from");
    if (request.stop_sync && !request.abort_on_failure)
        return error_set(&call->err, ERR_USAGE,
                         "--stop-sync is part of an abort, so it needs --abort-on-failure");
    report.json = format;
    if (!wait_report_open(&report, options->values[FLAG_JUNIT].text, &call->err))
        return false;
    call->timed_from = steady_now();
    wait_for(call, &request, report.json);
    report.took = steady_now() - call->timed_from;
    wait_report_write(&report);
    arena_free(&outcome.arena);
    return !call->err.code;
}
