/* Short forms of long names. */
#include "core/base/text.h"
#include "tests/support/fixture.h"
#include "tui/widgets/abridge.h"

#define ECR "123456789012.dkr.ecr.eu-west-1.example.com/acme/"
#define SHA_A "1591636eaf49c1e8e1e5df139a6b75dd9a69827f"
#define SHA_B "407d8e7eec1cb160ab0afa18ae298b975c0e0b23"

static void test_images(void **state)
{
    static const struct {
        const char *image, *want;
    } cases[] = {
        { "nginx", "nginx" },
        { "", "" },
        { "registry:5000/shop/web", "web" },
        { ECR "web:" SHA_A, "web:1591636e" },
        { ECR "web:main-" SHA_A "-arm", "web:main-1591636e-arm" },
        { ECR "web:v2@sha256:" SHA_A, "web:v2" },
        { ECR "web@sha256:" SHA_A, "web@1591636e" },
        { "web:20261229043758", "web:20261229043758" },
    };
    (void)state;
    struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(abridge_image(&arena, cases[i].image), cases[i].want);
    arena_free(&arena);
}

static void test_different_images_never_look_equal(void **state)
{
    static const struct {
        const char *before, *after, *want;
    } cases[] = {
        { ECR "web:" SHA_A, ECR "web:" SHA_B, "web:1591636e > 407d8e7e" },
        { "web:v2@sha256:" SHA_A, "web:v2@sha256:" SHA_B, "web:v2@1591636e > v2@407d8e7e" },
        { "web:" SHA_A "0", "web:" SHA_A "1", "web:" SHA_A "0 > " SHA_A "1" },
        { "old/web:1", "new/web:1", "old/web:1 > new/web:1" },
        { ECR "web:1", ECR "api:1", "web:1 > api:1" },
        { "web:1", "web", "web:1 > web" },
    };
    (void)state;
    struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *before = cases[i].before, *after = cases[i].after;
        abridge_images(&arena, &before, &after);
        assert_string_equal(arena_printf(&arena, "%s > %s", before, after), cases[i].want);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_images),
        cmocka_unit_test(test_different_images_never_look_equal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
