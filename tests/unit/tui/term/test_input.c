#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "core/base/buf.h"
#include "tui/term/input.h"

static void record(void *context, const struct input *input)
{
    static const char *const names[] = { "Up",    "Down",    "Left",     "Right", "Home",
                                         "End",   "PgUp",    "PgDn",     "Del",   "BTab",
                                         "Click", "WheelUp", "WheelDown" };
    static const char *const origins[] = { "", "burst:", "paste:" };
    struct buf *out = context;
    buf_separate(out, " ");
    buf_puts(out, origins[input->origin]);
    if (input->key >= INPUT_UP)
        buf_puts(out, names[input->key - INPUT_UP]);
    else
        buf_printf(out, input->key > ' ' && input->key < 127 ? "%c" : "#%x", input->key);
    if (input->key >= INPUT_CLICK)
        buf_printf(out, "@%d,%d", input->x, input->y);
}

/* A | ends a read, with a second before the next; a ^ ends one with no pause. */
static void test_bytes_become_keys(void **state)
{
    static const struct {
        const char *bytes, *want;
    } cases[] = {
        { "a|y|\n|\b", "a y #d #7f" },
        { "\033[A\033OB\033[1;5C\033[6~\033[Z", "Up Down Right PgDn BTab" },
        { "\033", "#1b" },
        { "\033[|A", "Up" },
        { "\xe6|\x97\xa5|\xff|\xc0\xaf", "#65e5" },
        { "\033[<0;12;3M\033[<0;12;3m\033[<65;1;1M", "Click@11,2 WheelDown@0,0" },
        { "\033[M yy", "Click@88,88" },
        { "\033[[A|\033[?1;2y", "" },
        { "ay", "burst:a burst:y" },
        { "ab^y|y", "burst:a burst:b burst:y y" },
        { "\033[By", "Down y" },
        { "\033[200~|y|\033[20|1~|y", "paste:y y" },
        { "\033[200~y||||y", "paste:y y" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct input_decoder decoder = { 0 };
        struct buf got = { 0 };
        double now = 100;
        for (const char *at = cases[i].bytes; *at;) {
            size_t len = strcspn(at, "|^");
            if (len)
                input_feed(&decoder, at, len, now, record, &got);
            now += at[len] == '|';
            at += len + (at[len] != '\0');
        }
        input_flush(&decoder, record, &got);
        assert_string_equal(buf_text(&got), cases[i].want);
        buf_free(&got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_bytes_become_keys) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
