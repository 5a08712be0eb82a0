/*
 * The machine of an evacuation. It surveys the nodes and their pods, asks, and cordons. Then it
 * goes round: for each node, is it still cordoned, which pods are still there, and evict those that
 * are due.
 */
#include <stdlib.h>

#include "core/base/text.h"
#include "core/ops/evacuate/evacuate_parts.h"
#include "core/ops/writer.h"

#define DEFAULT_POLL SECOND
#define BUDGET_RETRY (2 * SECOND)

enum { MOST_ERRORS = 5, MOST_FIRST_READS = 3 };

enum phase {
    FINDING,
    SURVEYING,
    WEIGHING,
    CORDONING,
    CHECKING,
    LOOKING,
    EVICTING,
    REPORTING,
    ENDING,
};

struct evacuate_run {
    struct operation operation;
    struct evacuation state;
    struct arena scratch; /* for one exchange */
    struct impact impact;
    struct write write;
    struct writer writer;

    enum phase phase;
    size_t site, pod; /* whose turn it is */
    int read_errors;
    millis now, deadline, sleep_until;
    bool timed_out;

    struct progress *lines; /* still to be said */
    size_t line_count, said;
    struct error result;
};

static void say(struct evacuate_run *run, bool warning, const char *format, ...) PRINTF_LIKE(3, 4);

static void say(struct evacuate_run *run, bool warning, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *line = arena_vprintf(&run->state.arena, format, args);
    va_end(args);
    *ARENA_PUSH(&run->state.arena, run->lines, run->line_count) =
        (struct progress){ .line = line, .warning = warning };
}

static int count_fate(const struct evacuate_run *run, enum fate fate)
{
    int count = 0;
    for (size_t i = 0; i < run->state.pod_count; i++)
        count += run->state.pods[i].fate == fate;
    return count;
}

static bool pending(const struct evacuee *pod)
{
    return pod->fate == FATE_DUE || pod->fate == FATE_LEAVING;
}

static void enter(struct evacuate_run *run, enum phase phase)
{
    run->phase = phase;
    run->site = run->pod = 0;
}

static void give_up_site(struct evacuate_run *run, const char *problem)
{
    struct site *site = &run->state.sites[run->site];
    site->problem = arena_strdup(&run->state.arena, problem);
    for (size_t i = 0; i < run->state.pod_count; i++) {
        struct evacuee *pod = &run->state.pods[i];
        if (pod->site == run->site && pending(pod)) {
            pod->fate = FATE_FAILED;
            pod->why = "its node was given up";
        }
    }
}

static void read_node(struct evacuate_run *run, struct site *site, const cJSON *node)
{
    site->cordoned = json_true(node, "spec.unschedulable");
    if (!site->cordoned && !run->state.request.cordon)
        site->problem = arena_printf(&run->state.arena,
                                     "it is schedulable, so pods could come back; add --cordon, or "
                                     "first run kubectl cordon %s",
                                     site->name);
}

static struct site *add_site(struct evacuation *state, const char *name)
{
    for (size_t i = 0; i < state->site_count; i++)
        if (text_is(state->sites[i].name, name))
            return &state->sites[i];
    struct site *site = ARENA_PUSH(&state->arena, state->sites, state->site_count);
    site->name = arena_strdup(&state->arena, name);
    return site;
}

static void take_nodes(struct evacuate_run *run, const cJSON *body)
{
    struct evacuation *state = &run->state;
    if (!state->request.node_selector) {
        read_node(run, &state->sites[run->site++], body);
        return;
    }
    JSON_EACH (node, json_get(body, "items"))
        read_node(run, add_site(state, text_or(json_string(node, "metadata.name"), "")), node);
    enter(run, state->site_count ? SURVEYING : ENDING);
    if (!state->site_count)
        error_set(&run->result, ERR_FAILED, "no node matches %s", state->request.node_selector);
}

static struct evacuee *find_pod(struct evacuation *state, size_t site, const char *uid)
{
    for (size_t i = 0; i < state->pod_count; i++)
        if (state->pods[i].site == site && text_is(state->pods[i].uid, uid))
            return &state->pods[i];
    return NULL;
}

/* By uid, since a StatefulSet gives a pod's name to its replacement. */
static void take_pods(struct evacuate_run *run, const cJSON *list)
{
    struct evacuation *state = &run->state;
    const char *node = state->sites[run->site].name;
    JSON_EACH (item, json_get(list, "items")) {
        struct evacuee *pod = find_pod(state, run->site, json_string(item, "metadata.uid"));
        /* One that comes later tolerates the cordon, and would only come back again. */
        if (!pod && state->sites[run->site].closed)
            continue;
        if (!pod) {
            pod = evacuation_add_pod(state, run->site, item);
            if (run->phase == LOOKING)
                say(run, true, "%s came to %s after the plan was made", pod->label, node);
        }
        if (pod->fate == FATE_DUE && json_get(item, "metadata.deletionTimestamp"))
            pod->fate = FATE_LEAVING;
        pod->finalized = json_first(json_get(item, "metadata.finalizers"));
        pod->seen = true;
    }
    for (size_t i = 0; i < state->pod_count; i++) {
        struct evacuee *pod = &state->pods[i];
        if (pod->site == run->site && !pod->seen && pod->fate != FATE_GONE &&
            pod->fate != FATE_SKIPPED) {
            pod->fate = FATE_GONE;
            say(run, false, "%s is gone from %s", pod->label, node);
        }
        pod->seen = false;
    }
    state->sites[run->site].closed = run->phase == LOOKING;
}

static void take_read_failure(struct evacuate_run *run, const struct reply *reply)
{
    struct error error;
    reply_error(reply, &error);
    bool under_way = run->phase > WEIGHING;
    if (reply_transient(reply) && (++run->read_errors < MOST_FIRST_READS || under_way)) {
        if (under_way && run->read_errors == 1)
            say(run, true, "Trying again: %s", error.message);
        run->sleep_until = run->now + MIN(MAX(reply->retry_after, SECOND / 2), MINUTE);
    } else if (!under_way && (error.code == ERR_CONNECT || !run->state.site_count)) {
        run->result = error;
        run->phase = ENDING;
    } else {
        give_up_site(run, reply->status == 404 ? "there is no such node" : error.message);
    }
}

static void take_read(struct evacuate_run *run, const struct reply *reply)
{
    if (!reply_ok(reply)) {
        take_read_failure(run, reply);
        return;
    }
    const cJSON *body = json_parse_in(&run->scratch, reply->body, reply->len);
    bool sound = cJSON_IsObject(body);
    run->read_errors = sound ? 0 : run->read_errors;
    if (!sound) {
        take_read_failure(
            run, &(struct reply){ .body = "", .failure = "the server's reply is no API object" });
    } else if (run->phase == FINDING) {
        take_nodes(run, body);
    } else if (run->phase == CHECKING && json_true(body, "spec.unschedulable")) {
        run->phase = LOOKING;
    } else if (run->phase == CHECKING) {
        give_up_site(run, "someone made it schedulable again");
    } else {
        take_pods(run, body);
        if (run->phase == SURVEYING)
            run->site++;
        else
            run->phase = EVICTING;
        run->pod = 0;
    }
}

/* The server names the budget among the causes. */
static const char *budget_refusal(struct evacuate_run *run, const struct reply *reply)
{
    const cJSON *status = json_parse_in(&run->scratch, reply->body, reply->len);
    return json_string(json_find(json_get(status, "details.causes"), "reason", "DisruptionBudget"),
                       "message");
}

/* The uid precondition makes it safe to send again, whatever became of a lost reply. */
static void take_eviction(struct evacuate_run *run, const struct reply *reply)
{
    struct evacuee *pod = &run->state.pods[run->pod++];
    struct error error;
    if (reply_ok(reply)) {
        pod->fate = FATE_LEAVING;
        say(run, false, "%s %s", run->state.request.disable_eviction ? "Deleted" : "Evicted",
            pod->label);
        return;
    }
    reply_error(reply, &error);
    const char *budget = budget_refusal(run, reply), *why = text_or(budget, error.message);
    /* After these the next look finds it gone, unless they keep coming. */
    bool raced = reply->status == 404 || reply->status == 409;
    bool again = budget || reply->status == 429 ||
                 ((raced || reply_transient(reply)) && ++pod->errors < MOST_ERRORS);
    if (!text_is(pod->why, why)) {
        pod->why = arena_strdup(&run->state.arena, why);
        if (again && !raced)
            say(run, true, "%s must wait: %s", pod->label, why);
    }
    pod->retry_at = run->now + (budget ? BUDGET_RETRY : MIN(reply->retry_after, MINUTE));
    if (!again)
        pod->fate = FATE_FAILED;
    if (reply->permanent) {
        error_set(&run->result, ERR_FAILED, "%s", error.message);
        run->phase = ENDING;
    }
}

static struct effect get(const char *path)
{
    return (struct effect){ EFFECT_REQUEST, .request = { .method = "GET", .path = path } };
}

static struct effect get_node(struct evacuate_run *run)
{
    return get(resource_path(&run->scratch, RES_NODES, NULL, run->state.sites[run->site].name));
}

static struct effect get_pods(struct evacuate_run *run)
{
    return get(resource_query(
        &run->scratch, RES_PODS, NULL, run->state.request.pod_selector,
        arena_printf(&run->scratch, "spec.nodeName=%s", run->state.sites[run->site].name)));
}

/* Moves on to a node that is still in play. False if there is none. */
static bool find_site(struct evacuate_run *run)
{
    const struct evacuation *state = &run->state;
    for (; run->site < state->site_count; run->site++) {
        const struct site *site = &state->sites[run->site];
        bool busy = !site->closed;
        for (size_t i = 0; !busy && i < state->pod_count; i++)
            busy = state->pods[i].site == run->site && pending(&state->pods[i]);
        if (!site->problem && busy && !(run->phase == CORDONING && site->cordoned))
            return true;
    }
    return false;
}

static bool step_cordon(struct evacuate_run *run, const struct event *event, struct effect *effect)
{
    struct site *site = &run->state.sites[run->site];
    if (!run->writer.write) {
        run->write = cordon_write(&run->state.arena, site->name, true);
        run->writer.write = &run->write;
    }
    enum write_outcome outcome = writer_step(&run->writer, event, run->now, effect);
    if (outcome == WRITE_PENDING)
        return true;
    site->cordoned = outcome == WRITE_DONE;
    if (site->cordoned)
        say(run, false, "Cordoned %s", site->name);
    else
        give_up_site(run, run->writer.error.message);
    run->writer = (struct writer){ 0 };
    return false;
}

static void note_problem(struct evacuate_run *run, struct buf *summary, int *count,
                         const char *line)
{
    say(run, true, "%s", line);
    if (++*count == 1)
        buf_puts(summary, line);
}

static void report(struct evacuate_run *run)
{
    struct evacuation *state = &run->state;
    struct buf first = { 0 };
    int problems = 0, gone = count_fate(run, FATE_GONE);
    for (size_t i = 0; i < state->site_count; i++)
        if (state->sites[i].problem)
            note_problem(run, &first, &problems,
                         arena_printf(&run->scratch, "node %s: %s", state->sites[i].name,
                                      state->sites[i].problem));
    for (size_t i = 0; i < state->pod_count; i++) {
        const struct evacuee *pod = &state->pods[i];
        const char *why = pod->fate != FATE_LEAVING ? text_or(pod->why, "it was not reached")
                          : pod->finalized          ? "it is terminating, and has finalizers"
                                                    : "it is still terminating";
        if (pod->fate != FATE_GONE && pod->fate != FATE_SKIPPED)
            note_problem(run, &first, &problems,
                         arena_printf(&run->scratch, "%s is still on %s: %s", pod->label,
                                      state->sites[pod->site].name, why));
    }
    /* A lone problem needs saying only once. */
    run->line_count -= problems == 1;
    if (problems || run->timed_out)
        error_set(&run->result, run->timed_out ? ERR_TIMEOUT : ERR_FAILED,
                  "%s, with %d pod%s gone%s%s%s", run->timed_out ? "timed out" : "not finished",
                  gone, text_plural(gone), problems ? "; " : "", buf_text(&first),
                  problems > 1 ? arena_printf(&run->scratch, " (and %d more, above)", problems - 1)
                               : "");
    else
        error_set(&run->result, ERR_NONE, "%s: done, %d pod%s gone", state->plan.title, gone,
                  text_plural(gone));
    buf_free(&first);
    run->phase = ENDING;
}

static bool offer_plan(struct evacuate_run *run, struct effect *effect)
{
    const char *path = impact_next(&run->impact, &run->state, run->now);
    *effect = path ? get(path) : (struct effect){ EFFECT_ASK, .plan = &run->state.plan };
    if (!path)
        enter(run, CORDONING);
    return true;
}

static void end_reading(struct evacuate_run *run)
{
    evacuation_plan(&run->state);
    run->site = 0;
    enter(run, find_site(run) ? WEIGHING : REPORTING);
}

static void end_round(struct evacuate_run *run)
{
    const millis poll = run->state.request.poll;
    run->site = 0;
    enter(run, find_site(run) ? CHECKING : REPORTING);
    if (run->phase == CHECKING)
        run->sleep_until = run->now + (poll ? poll : DEFAULT_POLL);
}

static bool next_eviction(struct evacuate_run *run, struct effect *effect)
{
    for (; run->pod < run->state.pod_count; run->pod++) {
        const struct evacuee *pod = &run->state.pods[run->pod];
        if (pod->site == run->site && pod->fate == FATE_DUE && pod->retry_at <= run->now) {
            *effect =
                (struct effect){ EFFECT_REQUEST, .request = evacuation_removal(
                                                     &run->scratch, &run->state.request, pod) };
            return true;
        }
    }
    run->phase = CHECKING;
    run->site++;
    return false;
}

/* True with an effect; false if it only moved on to another phase. */
static bool advance(struct evacuate_run *run, struct effect *effect)
{
    const struct evacuation_request *request = &run->state.request;
    if (run->phase == FINDING && request->node_selector) {
        *effect = get(resource_query(&run->scratch, RES_NODES, NULL, request->node_selector, NULL));
        return true;
    }
    if (run->phase == WEIGHING)
        return offer_plan(run, effect);
    if (run->phase == EVICTING)
        return next_eviction(run, effect);
    if (run->phase == REPORTING) {
        report(run);
        return false;
    }
    /* A node that is given up while its pods are read passes the turn to the next one's check. */
    if (run->phase == LOOKING && run->state.sites[run->site].problem)
        run->phase = CHECKING;
    if (find_site(run)) {
        if (run->phase == CORDONING)
            return step_cordon(run, &(struct event){ .type = EVENT_GO }, effect);
        *effect = run->phase == FINDING || run->phase == CHECKING ? get_node(run) : get_pods(run);
        return true;
    }
    if (run->phase == SURVEYING)
        end_reading(run);
    else if (run->phase == CHECKING)
        end_round(run);
    else
        enter(run, run->phase == FINDING ? SURVEYING : CHECKING);
    return false;
}

static struct effect next_line(struct evacuate_run *run)
{
    struct progress progress = run->lines[run->said++];
    progress.done = count_fate(run, FATE_GONE);
    progress.total = (int)run->state.pod_count - count_fate(run, FATE_SKIPPED);
    return (struct effect){ EFFECT_SAY, .progress = progress };
}

static bool take_reply(struct evacuate_run *run, const struct event *event, struct effect *effect)
{
    if (run->phase == CORDONING)
        return step_cordon(run, event, effect);
    if (run->phase == WEIGHING)
        impact_take(&run->impact, &run->state, event->reply);
    else if (run->phase == EVICTING)
        take_eviction(run, event->reply);
    else
        take_read(run, event->reply);
    return false;
}

static struct effect evacuate_step(struct operation *self, const struct event *event, millis now)
{
    struct evacuate_run *run = (struct evacuate_run *)self;
    struct effect effect;
    run->now = now;
    arena_reset(&run->scratch);
    if (run->phase == CORDONING && !run->deadline && run->state.request.timeout)
        run->deadline = now + run->state.request.timeout;
    if (event->type == EVENT_REPLY && take_reply(run, event, &effect))
        return effect;
    do {
        if (run->said < run->line_count)
            return next_line(run);
        if (run->phase == ENDING)
            return (struct effect){ EFFECT_DONE, .result = &run->result };
        if (run->sleep_until && run->deadline && now >= run->deadline) {
            run->timed_out = true;
            run->phase = REPORTING;
        } else if (run->sleep_until) {
            effect = (struct effect){ EFFECT_SLEEP,
                                      .until = chrono_sooner(run->sleep_until, run->deadline) };
            run->sleep_until = 0;
            return effect;
        }
    } while (!advance(run, &effect));
    return effect;
}

static void evacuate_free(struct operation *self)
{
    struct evacuate_run *run = (struct evacuate_run *)self;
    impact_free(&run->impact);
    arena_free(&run->scratch);
    arena_free(&run->state.arena);
    free(run);
}

struct operation *evacuation_new(const struct evacuation_request *request)
{
    struct evacuate_run *run = xcalloc(1, sizeof *run);
    struct evacuation *state = &run->state;
    run->operation = (struct operation){ evacuate_step, evacuate_free, .lengthy = true };
    state->request = *request;
    state->request.nodes = NULL;
    state->request.node_selector = arena_strdup(&state->arena, request->node_selector);
    state->request.pod_selector = arena_strdup(&state->arena, request->pod_selector);
    for (size_t i = 0; i < request->node_count; i++)
        add_site(state, request->nodes[i]);
    return &run->operation;
}
