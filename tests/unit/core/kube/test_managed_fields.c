/* What rolltop gives back to an applier. tests/e2e/test_helm.py shows that the server agrees. */
#include "core/kube/managed_fields.h"

#include "core/base/text.h"
#include "tests/support/fixture.h"

#define IMAGE "'f:template':{'f:spec':{'f:image':{}}}"
#define RESTARTED                                                                                  \
    "'f:template':{'f:metadata':{'f:annotations':{'.':{},'f:kubectl.kubernetes.io/"                \
    "restartedAt':{}}}}"

static cJSON *object(struct arena *arena, const char *helm, const char *rolltop)
{
    return fixture_json(arena_printf(
        arena,
        "{'metadata':{'uid':'u','managedFields':["
        "{'manager':'injector','operation':'Apply','fieldsV1':{'f:spec':{'f:extra':{}}}},"
        "{'manager':'helm','operation':'Apply','fieldsV1':{'f:spec':{'f:selector':{},'f:strategy':{"
        "}%s%s}}},"
        "{'manager':'rolltop','operation':'Update','fieldsV1':{'f:spec':{%s}}}]}}",
        *helm ? "," : "", helm, rolltop));
}

static void test_hand_over(void **state)
{
    /* clang-format off */
    static const struct {
        const char *why, *helm_before, *helm_now, *rolltop;
        const char *helm_after; /* NULL if nothing is handed over */
    } rows[] = {
        { "the template, whoever had it", "", "", IMAGE, IMAGE },
        { "a count that it declared", "'f:replicas':{}", "", "'f:replicas':{}", "'f:replicas':{}" },
        { "not a count that it leaves to others", "", "", "'f:replicas':{}", NULL },
        { "not a pause", "", "", "'f:paused':{}", NULL },
        { "not a restart", "", "", RESTARTED, NULL },
        { "a field that gains children keeps itself", "", "'f:template':{'f:spec':{}}", IMAGE,
          "'f:template':{'f:spec':{'.':{},'f:image':{}}}" },
    };
    /* clang-format on */
    (void)state;
    struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT(rows); i++) {
        cJSON *before = object(&arena, rows[i].helm_before, "");
        cJSON *now = object(&arena, rows[i].helm_now, rows[i].rolltop);
        cJSON *after = object(&arena, text_or(rows[i].helm_after, ""), "");
        const cJSON *patch = json_read(&arena, managed_hand_over(&arena, now, before));
        const cJSON *given = json_get(json_find(patch, "op", "replace"), "value");
        bool removed = text_is(json_string(json_find(patch, "op", "remove"), "path"),
                               "/metadata/managedFields/2");
        if (rows[i].helm_after ? !json_equal(given, managed_applier(after)) || !removed
                               : patch != NULL)
            fail_msg("%s: %s", rows[i].why, patch ? json_print_in(&arena, patch) : "no patch");
        cJSON_Delete(before);
        cJSON_Delete(now);
        cJSON_Delete(after);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_hand_over) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
