#include "core/ops/wait/wait.h"

#include "core/base/text.h"
#include "tui/cli/command.h"

static bool read_conditions(struct options *options, struct gate_rules *rules, struct error *err)
{
    const struct flag_value *given = &options->values[FLAG_FOR];
    size_t count = MAX(given->count, 1);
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
    do {
        if (!options_take_target(options, err))
            return false;
        struct target *last =
            (struct target *)&options->session.targets[options->session.target_count - 1];
        last->kind = last->kind ? last->kind : shared;
    } while (options->arg_count);
    return true;
}

static bool resolve_targets(struct invocation *call, struct wait_request *request)
{
    struct options *options = call->options;
    const char **uids = NULL;
    for (size_t i = 0; i < options->session.target_count; i++) {
        const struct row *row;
        if (!workload_list_resolve(session_workloads(call->session), &options->session.targets[i],
                                   &row, &call->err))
            return false;
        if (request->abort_on_failure && !kind_supports(row->kind, ACTION_ABORT, &call->err))
            return false;
        size_t at = 0;
        while (at < request->count && !text_is(uids[at], row->uid))
            at++;
        if (at == request->count) {
            const char *uid = arena_strdup(&options->arena, row->uid);
            *ARENA_PUSH(&options->arena, uids, request->count) = uid;
        }
    }
    request->uids = uids;
    return true;
}

static struct rollout_view *view_of(void *session, const char *uid, struct arena *arena, millis now)
{
    return session_view_at(session, uid, arena, now);
}

bool run_wait(struct invocation *call)
{
    struct options *options = call->options;
    struct wait_request request = {
        .timeout = options_number(options, FLAG_TIMEOUT, 10 * MINUTE),
        .abort_on_failure = options->values[FLAG_ABORT_ON_FAILURE].number,
        .view = view_of,
    };
    if (!read_targets(options, &call->err) || !read_conditions(options, &request.rules, &call->err))
        return false;
    if (options->session.from)
        return error_set(&call->err, ERR_USAGE, "wait needs a cluster, not --from");
    options->session.consistent = true;
    /* Even the shortest time-out gets one look. */
    call->load_limit = request.timeout ? MAX(request.timeout, 15 * SECOND) : 0;
    if (!command_load(call) || !resolve_targets(call, &request))
        return false;
    /* Better now than when a release has failed and the pipeline counts on the abort. */
    if (request.abort_on_failure && session_read_only(call->session))
        return error_set(&call->err, ERR_FAILED,
                         "--abort-on-failure cannot work in read-only mode");
    /* A pod that is ready may be failing its liveness probe, or being evicted. */
    session_want(call->session, RES_WARNINGS);
    request.user = call->session;
    return command_operate(call, wait_new(&request));
}
