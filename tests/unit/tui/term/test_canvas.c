#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "tui/widgets/bar.h"
#include "tui/widgets/prose.h"

static void expect_picture(struct canvas *canvas, const char *want)
{
    char *got = canvas_dump(canvas);
    assert_string_equal(got, want);
    free(got);
    canvas_free(canvas);
}

static void test_text_keeps_its_columns(void **state)
{
    static const struct {
        const char *text;
        bool ascii;
        const char *want;
    } cases[] = {
        { "a\033[31mb\033]0;x\a\r\bc", false, "abc   |\n" },
        { "\xc2\x9b"
          "2J\x7f",
          false, "2J    |\n" },
        { "日本", false, "日本  |\n" },
        { "a日本語", false, "a日本…|\n" },
        { "e\xcc\x81x", false, "e\xcc\x81x    |\n" },
        { "\xcc\x81x", false, "x     |\n" },
        { "a\xff", false, "a\xef\xbf\xbd    |\n" },
        { "abcdefg", false, "abcde…|\n" },
        { "日e\xcc\x81→✗", true, "??e>x |\n" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct canvas canvas = { 0 };
        canvas_reset(&canvas, 7, 1, cases[i].ascii);
        canvas_put(&canvas, 6, 0, 1, PAINT_TEXT, "|");
        struct pen pen = pen_at(&canvas, (struct rect){ 0, 0, 6, 1 }, 0);
        pen_text(&pen, PAINT_TEXT, cases[i].text);
        expect_picture(&canvas, cases[i].want);
    }
}

static void test_half_a_wide_character_is_never_left(void **state)
{
    (void)state;
    struct canvas canvas = { 0 };
    canvas_reset(&canvas, 7, 1, false);
    canvas_put(&canvas, 0, 0, 99, PAINT_TEXT, "日本語日");
    canvas_put(&canvas, 1, 0, 99, PAINT_TEXT, "ab");
    expect_picture(&canvas, " ab 語\n");
}

static void test_prose_wraps_at_words_under_its_lead(void **state)
{
    (void)state;
    struct canvas canvas = { 0 };
    struct arena arena = { 0 };
    canvas_reset(&canvas, 10, 5, false);
    struct frame frame = { .canvas = &canvas, .arena = &arena };
    struct prose prose = prose_new(&frame, 10);
    prose_line(&prose, PAINT_TEXT, "! ");
    prose_add(&prose, PAINT_TEXT, "one two ");
    prose_add(&prose, PAINT_TEXT, "three abcdefghijk");
    prose_draw(&prose, (struct rect){ 0, 0, 10, 5 }, NULL);
    expect_picture(&canvas, "! one two\n  three\n  abcdefgh\n  ijk\n\n");
    arena_free(&arena);
}

static void test_one_bad_pod_in_a_thousand_shows(void **state)
{
    (void)state;
    struct canvas canvas = { 0 };
    canvas_reset(&canvas, 8, 1, false);
    struct pen pen = pen_at(&canvas, (struct rect){ 0, 0, 8, 1 }, 0);
    bar_draw(&pen, &(struct bar){ .parts = { { 999, PAINT_GOOD, "#" }, { 1, PAINT_ERROR, "x" } } });
    expect_picture(&canvas, "#######x\n");
}

int main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_text_keeps_its_columns),
        cmocka_unit_test(test_half_a_wide_character_is_never_left),
        cmocka_unit_test(test_prose_wraps_at_words_under_its_lead),
        cmocka_unit_test(test_one_bad_pod_in_a_thousand_shows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
