/* evacuate on a fake clock, against a script of replies. */
#include <stdio.h>
#include <string.h>

#include "core/base/text.h"
#include "core/ops/evacuate/evacuate.h"
#include "tests/support/fixture.h"

#define START ((millis)1767362400000)
#define POD(name, uid)                                                                             \
    "{'metadata':{'name':'" name "','namespace':'shop','uid':'" uid "',"                           \
    "'ownerReferences':[{'kind':'StatefulSet','controller':true}]}}"
#define CORDONED                                                                                   \
    {                                                                                              \
        "GET /api/v1/nodes/n", 200, "{'spec':{'unschedulable':true}}"                              \
    }
#define PODS(items)                                                                                \
    {                                                                                              \
        "GET /api/v1/pods?", 200, "{'items':[" items "]}"                                          \
    }
#define EVICT(name, status, body)                                                                  \
    {                                                                                              \
        "POST /api/v1/namespaces/shop/pods/" name "/eviction", status, body                        \
    }
#define REFUSAL "{'details':{'causes':[{'reason':'DisruptionBudget','message':'budget keep-db'}]}}"

struct exchange {
    const char *request; /* how it starts */
    int status;
    const char *body;
};

struct outcome {
    struct error result;
    char said[2048];
    millis took;
};

/* Every list of a namespace is empty; all else follows the script, which must be used up. */
static struct outcome play(struct evacuation_request request, const struct exchange *script,
                           size_t count)
{
    static const char *const nodes[] = { "n1", "n2" };
    request.nodes = nodes;
    request.node_count = MAX(request.node_count, 1);
    request.grace_seconds = -1;
    struct operation *operation = evacuation_new(&request);
    struct outcome outcome = { 0 };
    struct effect effect = { .type = EFFECT_SAY };
    struct reply reply = { 0 };
    struct arena arena = { 0 };
    struct buf said = { 0 };
    size_t at = 0;
    while (effect.type != EFFECT_DONE) {
        struct event event = { effect.type == EFFECT_REQUEST ? EVENT_REPLY : EVENT_GO, &reply };
        effect = operation->step(operation, &event, START + outcome.took);
        if (effect.type == EFFECT_SLEEP)
            outcome.took = effect.until - START;
        if (effect.type == EFFECT_SAY)
            buf_printf(&said, "%s\n", effect.progress.line);
        if (effect.type != EFFECT_REQUEST)
            continue;
        const char *line =
            arena_printf(&arena, "%s %s", effect.request.method, effect.request.path);
        struct exchange exchange = { "GET", 200, "{'items':[]}" };
        if (effect.request.body || !strstr(line, "/namespaces/")) {
            assert_true(at < count);
            exchange = script[at++];
        }
        if (!text_starts(line, exchange.request))
            fail_msg("request %zu is %s, not %s", at, line, exchange.request);
        if (text_starts(line, "POST"))
            assert_true(text_contains(effect.request.body, "\"preconditions\":{\"uid\":\"u"));
        cJSON *body = fixture_json(exchange.body);
        reply = (struct reply){ .status = exchange.status, .body = json_print_in(&arena, body) };
        reply.len = strlen(reply.body);
        cJSON_Delete(body);
    }
    assert_int_equal(at, count);
    outcome.result = *effect.result;
    snprintf(outcome.said, sizeof outcome.said, "%s", buf_text(&said));
    operation->free(operation);
    arena_free(&arena);
    buf_free(&said);
    return outcome;
}

static void a_pod_is_gone_when_its_uid_is_whatever_has_its_name(void **state)
{
    (void)state;
    static const struct exchange script[] = {
        CORDONED,
        PODS(POD("db-0", "u1")),
        CORDONED,
        PODS(POD("db-0", "u1")),
        EVICT("db-0", 201, "{}"),
        CORDONED,
        PODS(POD("db-0", "u1")),
        CORDONED,
        PODS(POD("db-0", "u2")),
    };
    struct outcome outcome = play((struct evacuation_request){ 0 }, script, COUNT(script));
    assert_string_equal(outcome.said, "Evicted shop/db-0\nshop/db-0 is gone from n1\n");
    assert_int_equal(outcome.result.code, ERR_NONE);
}

static void a_budget_is_asked_again_until_the_timeout(void **state)
{
    (void)state;
    static const struct exchange script[] = {
        CORDONED,
        PODS(POD("db-0", "u1")),
        CORDONED,
        PODS(POD("db-0", "u1")),
        EVICT("db-0", 429, REFUSAL),
        CORDONED,
        PODS(POD("db-0", "u1")),
        EVICT("db-0", 429, REFUSAL),
        CORDONED,
        PODS(POD("db-0", "u1")),
        EVICT("db-0", 429, REFUSAL),
    };
    struct outcome outcome =
        play((struct evacuation_request){ .poll = 5 * SECOND, .timeout = 8 * SECOND }, script,
             COUNT(script));
    assert_string_equal(outcome.said, "shop/db-0 must wait: budget keep-db\n");
    assert_int_equal(outcome.result.code, ERR_TIMEOUT);
    assert_true(text_ends(outcome.result.message, "shop/db-0 is still on n1: budget keep-db"));
    assert_int_equal(outcome.took, 8 * SECOND);
}

static void a_refused_pod_or_node_does_not_stop_the_rest(void **state)
{
    (void)state;
    static const struct exchange script[] = {
        { "GET /api/v1/nodes/n1", 200, "{}" },
        CORDONED,
        PODS(POD("a", "u1")),
        PODS(POD("b", "u2") "," POD("c", "u3")),
        { "PATCH /api/v1/nodes/n1", 403, "{'message':'no patching'}" },
        CORDONED,
        PODS(POD("b", "u2") "," POD("c", "u3")),
        EVICT("b", 403, "{'message':'not b'}"),
        EVICT("c", 201, "{}"),
        CORDONED,
        PODS(POD("b", "u2")),
    };
    struct outcome outcome =
        play((struct evacuation_request){ .node_count = 2, .cordon = true }, script, COUNT(script));
    assert_int_equal(outcome.result.code, ERR_FAILED);
    assert_non_null(strstr(outcome.said, "shop/c is gone from n2\nnode n1: no patching\n"));
    assert_non_null(strstr(outcome.said, "shop/b is still on n2: not b\n"));
}

static void an_uncordon_stops_it(void **state)
{
    (void)state;
    static const struct exchange script[] = {
        CORDONED,
        PODS(POD("a", "u1")),
        CORDONED,
        PODS(POD("a", "u1")),
        EVICT("a", 429, REFUSAL),
        { "GET /api/v1/nodes/n1", 200, "{}" },
    };
    struct outcome outcome = play((struct evacuation_request){ 0 }, script, COUNT(script));
    assert_int_equal(outcome.result.code, ERR_FAILED);
    assert_non_null(strstr(outcome.result.message, "schedulable again"));
}

static void a_pod_that_beats_the_cordon_goes_too_and_an_outage_is_waited_out(void **state)
{
    (void)state;
    static const struct exchange script[] = {
        { "GET /api/v1/nodes/n1", 200, "{}" },
        PODS(""),
        { "PATCH /api/v1/nodes/n1", 200, "{}" },
        CORDONED,
        PODS(POD("late", "u1")),
        EVICT("late", 0, "{}"),
        CORDONED,
        { "GET /api/v1/pods?", 503, "{}" },
        PODS(""),
    };
    struct outcome outcome =
        play((struct evacuation_request){ .cordon = true }, script, COUNT(script));
    assert_non_null(strstr(outcome.said, "shop/late came to n1 after the plan was made"));
    assert_string_equal(outcome.result.message, "Evacuate node/n1: done, 1 pod gone");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pod_is_gone_when_its_uid_is_whatever_has_its_name),
        cmocka_unit_test(a_budget_is_asked_again_until_the_timeout),
        cmocka_unit_test(a_refused_pod_or_node_does_not_stop_the_rest),
        cmocka_unit_test(an_uncordon_stops_it),
        cmocka_unit_test(a_pod_that_beats_the_cordon_goes_too_and_an_outage_is_waited_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
