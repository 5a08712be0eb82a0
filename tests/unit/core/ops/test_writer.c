#include <string.h>

#include "core/base/text.h"
#include "core/ops/writer.h"
#include "tests/support/fixture.h"

#define START ((millis)1767362400000)

/* The same reply comes again and again, until the policy gives up or 100 have come. */
static void test_how_long_each_failure_is_borne(void **state)
{
    static const struct {
        const char *why;
        struct reply reply;
        bool patient;
        int sends;
        millis took;
        enum write_outcome outcome;
        enum error_code code;
    } cases[] = {
        { "stored", { .status = 201 }, false, 1, 0, WRITE_DONE, ERR_NONE },
        { "forbidden", { .status = 403 }, true, 1, 0, WRITE_REFUSED, ERR_FAILED },
        { "invalid",
          { .status = 422, .body = "{\"details\":{\"causes\":[{}]}}" },
          true,
          1,
          0,
          WRITE_REFUSED,
          ERR_FAILED },
        { "a failed test",
          { .status = 422, .body = "{}" },
          true,
          10,
          0,
          WRITE_REFUSED,
          ERR_FAILED },
        { "a conflict", { .status = 409 }, true, 10, 0, WRITE_REFUSED, ERR_FAILED },
        { "read-only",
          { .unsent = true, .permanent = true },
          true,
          1,
          0,
          WRITE_REFUSED,
          ERR_FAILED },
        { "unreachable", { .unsent = true }, false, 5, 3750, WRITE_REFUSED, ERR_CONNECT },
        { "a server error", { .status = 500 }, false, 5, 3750, WRITE_UNKNOWN, ERR_FAILED },
        { "the same, with patience",
          { .status = 500 },
          true,
          100,
          195750,
          WRITE_PENDING,
          ERR_FAILED },
        { "busy", { .status = 429 }, false, 61, MINUTE, WRITE_REFUSED, ERR_CONNECT },
        { "busy for 20 s",
          { .status = 429, .retry_after = 20 * SECOND },
          false,
          4,
          MINUTE,
          WRITE_REFUSED,
          ERR_CONNECT },
        { "busy for an hour, with patience",
          { .status = 429, .retry_after = HOUR },
          true,
          100,
          100 * MINUTE,
          WRITE_PENDING,
          ERR_CONNECT },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct attempts attempts = { .patient = cases[i].patient };
        struct reply reply = cases[i].reply;
        reply.body = text_or(reply.body, "");
        reply.len = strlen(reply.body);
        struct error error = { 0 };
        enum write_outcome outcome = WRITE_PENDING;
        millis now = START;
        int sends = 0;
        for (; sends < 100 && (outcome == WRITE_PENDING || outcome == WRITE_CONFLICT); sends++) {
            outcome = attempts_write(&attempts, &reply, now, &error);
            now = outcome == WRITE_PENDING ? attempts.retry_at : now;
        }
        if (sends != cases[i].sends || now - START != cases[i].took ||
            outcome != cases[i].outcome || error.code != cases[i].code)
            fail_msg("%s: %d sends in %lld ms, outcome %d, error %d", cases[i].why, sends,
                     (long long)(now - START), outcome, error.code);
    }
}

static void test_a_removal_is_guarded_by_the_uid(void **state)
{
    struct arena arena = { 0 };
    struct removal removal = { RES_PODS, "shop", "db-0", .uid = "u1" };
    (void)state;
    struct write write = write_removal(&arena, &removal);
    assert_string_equal(write.request.method, "DELETE");
    assert_string_equal(write.request.path, "/api/v1/namespaces/shop/pods/db-0");
    assert_string_equal(write.request.body, "{\"preconditions\":{\"uid\":\"u1\"}}");
    removal.evict = true;
    removal.grace_seconds = &(int64_t){ 0 };
    write = write_removal(&arena, &removal);
    assert_string_equal(write.request.path, "/api/v1/namespaces/shop/pods/db-0/eviction");
    assert_true(text_ends(
        write.request.body,
        "\"deleteOptions\":{\"preconditions\":{\"uid\":\"u1\"},\"gracePeriodSeconds\":0}}"));
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_how_long_each_failure_is_borne),
        cmocka_unit_test(test_a_removal_is_guarded_by_the_uid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
