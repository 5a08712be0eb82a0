/* Which release a workload's marks name. */
#include "core/base/text.h"
#include "tests/support/fixture.h"

#define INSTANCE "'app.kubernetes.io/instance':'shop'"
#define HELM "'meta.helm.sh/release-name':'chart','meta.helm.sh/release-namespace':'home'"
#define TRACKED(id) "'argocd.argoproj.io/tracking-id':'" id "'"

static void test_marks(void **state)
{
    /* clang-format off */
    static const struct {
        const char *labels, *annotations, *more, *found;
    } rows[] = {
        { "'app':'web'", "", "", "- - - -" },
        { "'app.kubernetes.io/part-of':'all'", "", "", "all - prod -" },
        { "'app.kubernetes.io/part-of':'all'," INSTANCE, "", "", "shop - prod -" },
        { INSTANCE, HELM, "", "chart helm home chart" },
        { INSTANCE, "'helm.sh/hook':'pre-upgrade'", "", "shop helm prod shop" },
        { "'release':'old'", "'helm.sh/hook':'test'", "", "old helm prod old" },
        { "'app.kubernetes.io/part-of':'all'", "'helm.sh/hook':'test'", "", "- - prod -" },
        { "'helm.toolkit.fluxcd.io/name':'hr','helm.toolkit.fluxcd.io/namespace':'flux'", HELM, "", "hr flux flux chart" },
        { "'kustomize.toolkit.fluxcd.io/name':'apps'," INSTANCE, "", "", "apps flux - -" },
        { INSTANCE, HELM "," TRACKED("app:apps/Deployment:prod/web"), "", "app argocd - -" },
        { "", TRACKED("team_app:apps/Deployment:prod/web"), "", "app argocd team -" },
        { "", TRACKED("app:apps/Deployment:prod/copied"), "", "- - - -" },
        { "", TRACKED("app:apps/StatefulSet:prod/web"), "", "- - - -" },
        { INSTANCE, "", ",'managedFields':[{'manager':'argocd-controller'}]", "shop argocd - -" },
    };
    /* clang-format on */
    (void)state;
    struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT(rows); i++) {
        cJSON *object = fixture_json(arena_printf(
            &arena,
            "{'metadata':{'name':'web','namespace':'prod','labels':{%s},'annotations':{%s}%s}}",
            rows[i].labels, rows[i].annotations, rows[i].more));
        struct membership found = membership_read(&arena, object, "Deployment");
        assert_string_equal(arena_printf(&arena, "%s %s %s %s", text_or(found.name, "-"),
                                         text_or(manager_name(found.manager), "-"),
                                         text_or(found.home, "-"), text_or(found.helm_name, "-")),
                            rows[i].found);
        cJSON_Delete(object);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_marks) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
