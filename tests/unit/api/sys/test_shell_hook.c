/* The user's command, with a real shell. */
#include <ev.h>

#include "api/sys/shell_hook.h"
#include "core/base/text.h"
#include "tests/support/fixture.h"

static void collect(void *user, const char *problem)
{
    buf_separate(user, "; ");
    buf_puts(user, problem);
}

static void test_how_a_run_ends(void **state)
{
    static const struct {
        const char *command;
        millis limit;
        const char *want;
    } cases[] = {
        { "true", MINUTE, "" },
        { "echo one >&2; echo \"$FACT\" >&2; exit 7", MINUTE, "exited with 7: $(exit 1); `id`" },
        { "read -r line || exit 3", MINUTE, "exited with 3" },
        { "kill -TERM $$", MINUTE, "was ended by signal 15" },
        { "sleep 600", 0, "was stopped after 0s" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct ev_loop *loop = ev_loop_new(EVFLAG_NOENV);
        struct buf told = { 0 };
        struct shell_hook *hook =
            shell_hook_new(loop, cases[i].command, cases[i].limit, collect, &told);
        shell_hook_run(hook, (const char *[]){ "FACT=$(exit 1); `id`", NULL });
        ev_run(loop, 0);
        assert_string_equal(buf_text(&told), cases[i].want);
        assert_int_equal(shell_hook_free(hook), 0);
        buf_free(&told);
        ev_loop_destroy(loop);
    }
}

static void test_only_a_few_run_at_once(void **state)
{
    (void)state;
    struct ev_loop *loop = ev_loop_new(EVFLAG_NOENV);
    struct buf told = { 0 };
    /* Each lives until this process has ended. */
    struct shell_hook *hook = shell_hook_new(
        loop, "while kill -0 $PPID 2>/dev/null; do sleep 1; done", MINUTE, collect, &told);
    for (int i = 0; i < SHELL_HOOK_MOST_RUNNING + SHELL_HOOK_MOST_WAITING + 1; i++)
        shell_hook_run(hook, (const char *[]){ NULL });
    ev_run(loop, EVRUN_ONCE);
    assert_true(text_contains(buf_text(&told), "too many runs are waiting"));
    assert_int_equal(shell_hook_free(hook), SHELL_HOOK_MOST_WAITING);
    buf_free(&told);
    ev_loop_destroy(loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_how_a_run_ends),
        cmocka_unit_test(test_only_a_few_run_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
