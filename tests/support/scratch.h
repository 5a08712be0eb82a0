/* A temporary folder, as a cmocka fixture. The test runs inside it, with a clean environment. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

/* HOME is the folder. kubectl's variables, the proxy variables and those of a pod are unset. */
int scratch_enter(void **state);
int scratch_leave(void **state);
/* Makes the folders on the way. The file is executable. */
void scratch_write(const char *path, const char *text);

#endif
