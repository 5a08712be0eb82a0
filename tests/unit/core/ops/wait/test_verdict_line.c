/* The last line of a `wait` is short, whatever its parts, and keeps its count and the abort's fate.
 */
#include <string.h>

#include "core/base/text.h"
#include "core/ops/wait/wait_outcome.h"
#include "tests/support/fixture.h"

static const char *repeated(struct arena *arena, const char *text, int times)
{
    struct buf out = { 0 };
    while (times--)
        buf_puts(&out, text);
    return arena_adopt(arena, &out);
}

static void test_any_size(void **state)
{
    static const int sizes[] = { 1, 2, 9, 30, 130, 1200 };
    (void)state;
    for (size_t each = 0; each < COUNT(sizes) * COUNT(sizes) * COUNT(sizes); each++) {
        int failures = sizes[each % 6], name = sizes[each / 6 % 6], words = sizes[each / 36];
        struct wait_outcome outcome = { 0 };
        struct arena *arena = &outcome.arena;
        struct wait_entry entry = { .label = repeated(arena, "n", name),
                                    .cause = CAUSE_CRASH_LOOP,
                                    .message = repeated(arena, "é", words),
                                    .verdict = WAIT_FAILED };
        for (int i = 0; i < failures + 2; i++) {
            entry.verdict = i < failures    ? WAIT_FAILED
                            : i == failures ? WAIT_TIMED_OUT
                                            : WAIT_UNDECIDED;
            *ARENA_PUSH(arena, outcome.entries, outcome.count) = entry;
        }
        for (size_t count = 1; count <= outcome.count; count += outcome.count - 1) {
            struct wait_outcome part = { .entries = outcome.entries, count };
            const char *line = wait_verdict_line(
                arena, &part, arena_printf(arena, "It was NOT aborted: %s", entry.message));
            assert_in_range(strlen("rolltop: ") + strlen(line), 1, 199);
            assert_true(text_contains(line, "NOT aborted"));
            assert_false(text_contains(line, "\uFFFD"));
            assert_true(
                count == 1 ||
                text_starts(line,
                            arena_printf(arena, "%d of %zu failed, 1 timed out, 1 more is failing",
                                         failures, count)));
        }
        arena_free(arena);
    }
}

static void test_the_cause_comes_before_the_image_that_it_is_back_on(void **state)
{
    static const struct {
        int length;
        enum wait_abort abort;
        const char *ending;
    } cases[] = {
        { 40, ABORT_RECOVERED, "x. It was aborted, and is back on registry.test/shop/web:v1" },
        { 140, ABORT_RECOVERED, "x. It was aborted, and is back" },
        { 160, ABORT_RECOVERED, "x... It was aborted, and is back" },
        { 140, ABORT_FAILED, "x... It was NOT aborted: the server does not answer" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct arena arena = { 0 };
        struct wait_entry entry = { .label = "deploy/web",
                                    .message = repeated(&arena, "x", cases[i].length),
                                    .verdict = WAIT_FAILED,
                                    .abort = cases[i].abort };
        const char *line =
            wait_verdict_line(&arena, &(struct wait_outcome){ .entries = &entry, 1 },
                              entry.abort == ABORT_FAILED
                                  ? "It was NOT aborted: the server does not answer"
                                  : "It was aborted, and is back on registry.test/shop/web:v1");
        assert_string_equal(line + strlen(line) - strlen(cases[i].ending), cases[i].ending);
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_size),
        cmocka_unit_test(test_the_cause_comes_before_the_image_that_it_is_back_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
