/* Linked into every test and fuzzer, to do what main() does first. */
#include "core/kinds/all.h"

__attribute__((constructor)) static void install_kinds(void)
{
    kinds_install(all_kinds);
}
