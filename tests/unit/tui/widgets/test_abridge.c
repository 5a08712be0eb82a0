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

static void test_contexts(void **state)
{
    (void)state;
    struct arena arena = { 0 };
    assert_string_equal(abridge_context(&arena, "arn:aws:eks:eu-west-1:123456789012:cluster/main"),
                        "eu-west-1:…9012/main");
    assert_string_equal(abridge_context(&arena, "arn:aws:eks:eu-west-1:12:cluster/main"),
                        "arn:aws:eks:eu-west-1:12:cluster/main");
    assert_string_equal(abridge_context(&arena, "gke_acme_europe-west1_main"),
                        "gke_acme_europe-west1_main");
    arena_free(&arena);
}

static void test_names_fit_and_stay_apart(void **state)
{
    static const char *const names[] = {
        "deploy/customer-notification-dispatcher-email",
        "deploy/customer-notification-dispatcher-sms",
        "deploy/customer-notification-dispatcher-push",
        "deploy/inventory-reservation-service",
        "deploy/inventory-reservation-service-consumer",
        "deploy/payments-gateway-eu-settlement-worker-blue",
        "deploy/payments-gateway-eu-settlement-worker-green",
        "deploy/payments-gateway-us-settlement-worker-blue",
        "deploy/payments-gateway-us-settlement-worker-green",
        "deploy/averyveryverylongnamewithnodashes1butmoretext",
        "deploy/averyveryverylongnamewithnodashes2butmoretext",
    };
    (void)state;
    struct arena arena = { 0 };
    for (int width = 18; width < 60; width++) {
        const char *cut[COUNT(names)];
        for (size_t i = 0; i < COUNT(names); i++) {
            cut[i] = abridge_name(&arena, names[i], width, names, COUNT(names));
            assert_in_range(text_width(cut[i]), 1, width);
            assert_true(text_starts(cut[i], "deploy/"));
            for (size_t other = 0; other < i; other++)
                if (text_is(cut[i], cut[other]))
                    fail_msg("at %d, two names read %s", width, cut[i]);
        }
    }
    assert_string_equal(abridge_name(&arena, names[0], 30, names, COUNT(names)),
                        "deploy/customer-notific…-email");
    assert_string_equal(abridge_name(&arena, names[7], 30, names, COUNT(names)),
                        "deploy/payments-gate…-us…-blue");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_images),
        cmocka_unit_test(test_contexts),
        cmocka_unit_test(test_names_fit_and_stay_apart),
        cmocka_unit_test(test_different_images_never_look_equal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
