#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/login/kuberc.h"
#include "core/base/text.h"
#include "tests/support/scratch.h"

#define HEAD "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n"
#define POLICY(word) HEAD "credentialPluginPolicy: " word "\n"
#define ALLOW(entries) POLICY("Allowlist") "credentialPluginAllowlist: [" entries "]\n"

static void expect(const char *why, const char *flag, const char *command, const char *refusal)
{
    struct error err;
    bool allowed = kuberc_allows(flag, command, &err);
    if (refusal ? allowed || err.code != ERR_CONNECT || !strstr(err.message, refusal) : !allowed)
        fail_msg("%s: got %s", why, allowed ? "allowed" : err.message);
}

static void test_the_policy(void **state)
{
    static const struct {
        const char *why, *text, *command, *refusal;
    } cases[] = {
        { "an empty file", "", "login", NULL },
        { "only aliases", HEAD "aliases: []", "login", NULL },
        { "an empty policy", POLICY("''"), "login", NULL },
        { "all", POLICY("AllowAll"), "login", NULL },
        { "none", POLICY("DenyAll"), "login", "kuberc:3: credentialPluginPolicy is DenyAll" },
        { "listed", ALLOW("{command: a}, {command: login}"), "login", NULL },
        { "listed as in 1.35", ALLOW("{name: login}"), "login", NULL },
        { "not listed", ALLOW("{name: a}"), "login", ":4: credentialPluginAllowlist does not" },
        { "listed, but not installed", ALLOW("{name: a}"), "a", NULL },
        { "two that are not installed", ALLOW("{name: a}"), "b", "does not list it" },
        { "a name for its path", ALLOW("{name: login}"), "./bin/login", NULL },
        { "a path for its name", ALLOW("{name: bin/login}"), "login", NULL },
        { "the same name elsewhere", ALLOW("{name: login}"), "other/login", "does not list it" },
        { "a link by another name", ALLOW("{name: login}"), "alias", "does not list it" },
        { "no patterns", ALLOW("{name: '*'}"), "login", "does not list it" },
        { "a misspelt policy", POLICY("denyall"), "login", "must be AllowAll, DenyAll or" },
        { "a policy that is not text", POLICY("false"), "login", "must be AllowAll, DenyAll or" },
        { "no list", POLICY("Allowlist"), "login", "needs a list" },
        { "an empty list", ALLOW(""), "login", "needs a list" },
        { "a bare entry", ALLOW("login"), "login", "needs a command" },
        { "only a list", HEAD "credentialPluginAllowlist: [{name: login}]", "login",
          "needs credentialPluginPolicy: Allowlist" },
        { "after a later version", "apiVersion: v9\nkind: Preference\n---\n" POLICY("DenyAll"),
          "login", "is DenyAll" },
        { "with no kind", "credentialPluginPolicy: DenyAll", "login", "is DenyAll" },
        { "broken, with a policy", POLICY("DenyAll") "\taliases:", "login",
          "kuberc:4: found a tab" },
        { "broken, with none", HEAD "\taliases:", "login", NULL },
    };
    (void)state;
    scratch_write("bin/login", "");
    scratch_write("other/login", "");
    assert_int_equal(symlink("login", "bin/alias"), 0);
    char *folder = realpath("bin", NULL);
    setenv("PATH", folder, 1);
    free(folder);
    for (size_t i = 0; i < COUNT(cases); i++) {
        scratch_write(".kube/kuberc", cases[i].text);
        expect(cases[i].why, NULL, cases[i].command, cases[i].refusal);
    }
}

static void test_which_file_counts(void **state)
{
    (void)state;
    expect("no file", NULL, "login", NULL);
    scratch_write(".kube/kuberc", POLICY("DenyAll"));
    scratch_write("open", POLICY("AllowAll"));
    scratch_write("shut", POLICY("DenyAll"));
    scratch_write("broken", "[");
    setenv("KUBERC", "open", 1);
    expect("the variable", NULL, "login", NULL);
    expect("the flag comes first", "shut", "login", "shut:3:");
    expect("a named file must exist", "absent", "login", "absent: No such file");
    expect("and be sound", "broken", "login", "broken:1:");
    setenv("KUBERC", "off", 1);
    expect("turned off", NULL, "login", NULL);
    expect("which does not undo the flag", "shut", "login", "shut:3:");
    unsetenv("KUBERC");
    expect("the usual place", NULL, "login", ".kube/kuberc:3:");
    setenv("KUBECTL_KUBERC", "false", 1);
    expect("the feature is off", NULL, "login", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(test_the_policy),
        SCRATCH_TEST(test_which_file_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
