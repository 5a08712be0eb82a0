#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "core/kube/skew.h"

#define START ((millis)1800000000000)

static void observe(struct skew *skew, millis at, millis latency, millis offset)
{
    skew_observe(skew, at - latency, at, (at + offset) / SECOND * SECOND);
}

static void test_clocks_that_agree_are_left_alone(void **state)
{
    struct skew skew = { 0 };
    (void)state;
    assert_int_equal(skew_offset(&skew), 0);
    for (millis i = 0; i < 50; i++) {
        observe(&skew, START + i * 5137, i % 7 * 900, 0);
        assert_int_equal(skew_offset(&skew), 0);
    }
}

static void test_an_offset_is_found_and_refined(void **state)
{
    static const millis offsets[] = { 7 * MINUTE + 300, -3 * MINUTE - 850 };
    (void)state;
    for (size_t k = 0; k < COUNT(offsets); k++) {
        struct skew skew = { 0 };
        observe(&skew, START, 20 * SECOND, offsets[k]);
        assert_true(llabs(skew_offset(&skew) - offsets[k]) <= SECOND / 2);
        for (millis i = 1; i < 50; i++)
            observe(&skew, START + i * 5137, 10, offsets[k]);
        assert_true(llabs(skew_offset(&skew) - offsets[k]) <= 50);
    }
}

static void test_a_clock_that_is_set_right_is_followed(void **state)
{
    struct skew skew = { 0 };
    (void)state;
    observe(&skew, START, 10, HOUR);
    observe(&skew, START + HOUR, 10, 0);
    assert_int_equal(skew_offset(&skew), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_clocks_that_agree_are_left_alone),
        cmocka_unit_test(test_an_offset_is_found_and_refined),
        cmocka_unit_test(test_a_clock_that_is_set_right_is_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
