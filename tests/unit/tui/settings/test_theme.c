#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "core/base/embedded.h"
#include "tui/settings/theme.h"

static struct theme parse(const char *text, size_t len)
{
    struct theme theme;
    struct error err;
    if (!theme_parse("t", text, len, &theme, &err))
        fail_msg("%s", err.message);
    return theme;
}

static void test_built_in_themes_stay_readable_at_every_depth(void **state)
{
    static const int depths[] = { 8, 16, 256, 1 << 24 };
    (void)state;
    int count = 0;
    for (const struct embedded *file = embedded_themes; file->name; file++, count++) {
        struct theme theme = parse((const char *)file->data, file->size);
        for (size_t d = 0; d < COUNT(depths); d++) {
            for (enum paint ground = 0; ground < PAINT_TEXT; ground++) {
                for (enum paint paint = PAINT_TEXT; paint < PAINT_COUNT; paint++) {
                    struct ink ink = theme_ink(&theme, paint, ground, depths[d]);
                    if ((ink.front == ink.back && ink.back != COLOUR_DEFAULT) ||
                        MAX(ink.front, ink.back) >= depths[d])
                        fail_msg("%s: %d on %d, %d colours", file->name, paint, ground, depths[d]);
                }
            }
            struct ink plain = theme_ink(&theme, PAINT_TEXT, PAINT_SCREEN, depths[d]);
            struct ink chosen = theme_ink(&theme, PAINT_TEXT, PAINT_SELECTION, depths[d]);
            assert_true(chosen.back != plain.back || chosen.attributes & STYLE_REVERSE);
        }
    }
    assert_int_equal(count, 7);
}

static void test_colours_degrade(void **state)
{
    static const struct {
        const char *word;
        int direct, palette, sixteen, eight;
    } cases[] = {
        { "red", 1, 1, 1, 1 },
        { "#ff8787", 0xff8787, 210, 9, 1 },
        { "#0000D7/cyan", 0xd7, 20, 6, 6 },
        { "240", 0x585858, 240, 8, COLOUR_DEFAULT },
        { "Bright-Green", 0x00ff00, 10, 10, 2 },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct colour colour;
        assert_true(colour_parse(cases[i].word, &colour));
        assert_int_equal(colour_reduce(colour, 1 << 24), cases[i].direct);
        assert_int_equal(colour_reduce(colour, 256), cases[i].palette);
        assert_int_equal(colour_reduce(colour, 16), cases[i].sixteen);
        assert_int_equal(colour_reduce(colour, 8), cases[i].eight);
        assert_int_equal(colour_reduce(colour, 0), COLOUR_DEFAULT);
    }
}

static void test_a_theme_reads_the_same_however_it_was_saved(void **state)
{
    static const char clean[] = "$a = #102030\nkey = bold $a on 7\n";
    static const char *const others[] = { "\xef\xbb\xbf$a = #102030\r\nkey = bold $a on 7",
                                          "#note\r\t$a=#102030 # note\r\rKEY =\tBold $a  on 7 \r" };
    (void)state;
    struct theme want = parse(clean, strlen(clean));
    assert_int_equal(want.styles[PAINT_KEY].front.value, COLOUR_RGB + 0x102030);
    for (size_t i = 0; i < COUNT(others); i++) {
        struct theme got = parse(others[i], strlen(others[i]));
        assert_memory_equal(&got, &want, sizeof want);
    }
    char wide[2 * sizeof clean] = "\xff\xfe";
    for (size_t i = 0; clean[i]; i++)
        wide[2 + 2 * i] = clean[i];
    struct theme got = parse(wide, sizeof wide);
    assert_memory_equal(&got, &want, sizeof want);
}

static void test_a_bad_theme_names_its_line(void **state)
{
    static const char *const cases[][2] = {
        { "\r\n\r\nkey = blurple", "t:3: \"blurple\" is not a colour" },
        { "key = 256", "t:1: \"256\" is not a colour" },
        { "key = #12345", "t:1: \"#12345\" is not a colour" },
        { "kye = red", "t:1: unknown role \"kye\"" },
        { "key red", "t:1: expected ROLE = STYLE" },
        { "key = red on", "t:1: a colour must follow \"on\"" },
        { "key = $a", "t:1: $a is not defined above this line" },
        { "format = 2", "t:1: this rolltop reads format 1, not 2" },
        { "key = red\ninherit = mono", "t:2: inherit must come before the first role" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct theme theme;
        struct error err;
        assert_false(theme_parse("t", cases[i][0], strlen(cases[i][0]), &theme, &err));
        assert_string_equal(err.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_built_in_themes_stay_readable_at_every_depth),
        cmocka_unit_test(test_colours_degrade),
        cmocka_unit_test(test_a_theme_reads_the_same_however_it_was_saved),
        cmocka_unit_test(test_a_bad_theme_names_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
