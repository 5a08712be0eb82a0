/* Any text is a selector or a usage error, and joining two selectors asks for both. */
#include <string.h>

#include "core/kube/selector.h"
#include "tests/fuzz/fuzz.h"

static void check_joining(struct arena *arena, const char *text, const struct selector *selector)
{
    struct error err;
    const cJSON *labels = json_read(arena, "{\"app\":\"web\",\"a.test/n\":\"7\",\"none\":\"\"}");
    const struct selector *same =
        selector_parse(arena, arena_printf(arena, "app=web,%s", text), &err);
    const struct selector *never =
        selector_parse(arena, arena_printf(arena, "%s,!app", text), &err);
    REQUIRE(same && never);
    REQUIRE(selector_matches(same, labels) == selector_matches(selector, labels));
    REQUIRE(!selector_matches(never, labels));
    REQUIRE(selector_matches(never, NULL) == selector_matches(selector, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = { 0 };
    struct error err;
    const char *text = arena_strndup(&arena, (const char *)data, size);
    const struct selector *selector = selector_parse(&arena, text, &err);
    if (!selector)
        REQUIRE(err.code == ERR_USAGE);
    else if (text[strspn(text, " \t")])
        check_joining(&arena, text, selector);
    (void)selector_parse(&arena, selector_text(&arena, json_read(&arena, text)), &err);
    arena_free(&arena);
    return 0;
}
