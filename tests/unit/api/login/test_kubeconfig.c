#include <stdlib.h>
#include <string.h>

#include "api/login/kubeconfig.h"
#include "api/sys/file.h"
#include "core/base/text.h"
#include "tests/support/scratch.h"

#define PEM "-----BEGIN X-----"
#define PEM_BASE64 "LS0tLS1CRUdJTiBYLS0tLS0="
#define SERVER "server: 'https://a.test'"
#define EXEC "exec: {apiVersion: client.authentication.k8s.io/v1, "

/* The cluster is on line 2, and the user on line 3. */
static void write_config(const char *path, const char *cluster, const char *user)
{
    char *text = xasprintf("current-context: x\n"
                           "clusters: [{name: c, cluster: {%s}}]\n"
                           "users: [{name: u, user: {%s}}]\n"
                           "contexts: [{name: x, context: {cluster: c, user: u}}]\n",
                           cluster, user);
    scratch_write(path, text);
    setenv("KUBECONFIG", path, 1);
    free(text);
}

static struct connection *resolve(struct connect_flags flags)
{
    struct connection *connection = NULL;
    struct error err;
    if (!kubeconfig_resolve(&flags, &connection, &err))
        fail_msg("%s", err.message);
    return connection;
}

static void expect_refusal(struct connect_flags flags, const char *want)
{
    struct connection *connection;
    struct error err;
    if (kubeconfig_resolve(&flags, &connection, &err))
        fail_msg("accepted, want %s", want);
    assert_int_equal(err.code, ERR_CONNECT);
    if (!text_starts(err.message, want) || strstr(err.message, "SECRET"))
        fail_msg("got %s, want %s", err.message, want);
}

static void test_the_first_file_to_name_a_thing_wins_whole(void **state)
{
    (void)state;
    scratch_write("one", "current-context: ''\nusers: [{name: u, user: {token: first}}]\n"
                         "clusters: null\ncontexts: [{name: x10}, {name: x9}]");
    scratch_write("empty", "");
    write_config("two", SERVER, "token: second, as: boss");
    setenv("KUBECONFIG", ":one:absent:empty::two:one", 1);
    struct connection *connection = resolve((struct connect_flags){ 0 });
    assert_string_equal(connection->context, "x");
    assert_string_equal(connection->namespace, "default");
    assert_string_equal(connection->login.token, "first");
    assert_int_equal(connection->header_count, 0);
    connection_free(connection);

    static const char *const sorted[] = { "x", "x9", "x10" };
    char **names;
    size_t count;
    struct error err;
    assert_true(kubeconfig_contexts(&(struct connect_flags){ 0 }, &names, &count, &err));
    assert_int_equal(count, COUNT(sorted));
    for (size_t i = 0; i < COUNT(sorted); i++) {
        assert_string_equal(names[i], sorted[i]);
        free(names[i]);
    }
    free(names);
}

static void test_paths_start_from_their_file(void **state)
{
    (void)state;
    scratch_write("a/pki/ca", PEM);
    write_config("a/config", SERVER ", certificate-authority: pki/ca", EXEC "command: bin/login}");
    struct connection *connection = resolve((struct connect_flags){ 0 });
    assert_string_equal(connection->authority, PEM);
    assert_string_equal(connection->login.plugin->argv[0], "a/bin/login");
    connection_free(connection);
}

static void test_server_urls(void **state)
{
    static const struct {
        const char *cluster, *server, *origin, *prefix;
        bool compress;
    } cases[] = {
        { SERVER, "https://a.test", "https://a.test", "", true },
        { SERVER ", disable-compression: true", "https://a.test", "https://a.test", "", false },
        { "server: 'HTTPS://A.test:6443/k8s/C1/?x#y'", "https://a.test:6443/k8s/C1",
          "https://a.test:6443", "/k8s/C1", true },
        { "server: 'localhost:8001'", "http://localhost:8001", "http://localhost:8001", "", false },
        { "server: 'https://me:pw@[::1]:1/'", "https://[::1]:1", "https://[::1]:1", "", false },
        { SERVER ", tls-server-name: b.test", "https://a.test", "https://b.test", "", true },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_config("k", cases[i].cluster, "token: t");
        struct connection *connection = resolve((struct connect_flags){ 0 });
        assert_string_equal(connection->server, cases[i].server);
        assert_string_equal(connection->origin, cases[i].origin);
        assert_string_equal(connection->prefix, cases[i].prefix);
        assert_int_equal(connection->compress, cases[i].compress);
        assert_int_equal(connection->login.token != NULL, text_starts(cases[i].server, "https"));
        connection_free(connection);
    }
}

static void test_flags_override(void **state)
{
    (void)state;
    write_config("k", SERVER ", tls-server-name: n.test, certificate-authority-data: " PEM_BASE64,
                 "tokenFile: t, as: me, as-groups: [old], as-user-extra: {a/b: [c]}");
    struct connection *connection =
        resolve((struct connect_flags){ .server = "https://b.test",
                                        .insecure_skip_tls_verify = true,
                                        .token = "given",
                                        .as_groups = (const char *[]){ "new" },
                                        .as_group_count = 1 });
    assert_string_equal(connection->context, "https://b.test");
    assert_null(connection->connect_to);
    assert_null(connection->authority);
    assert_null(connection->login.token_file);
    assert_string_equal(connection->login.token, "given");
    assert_int_equal(connection->header_count, 3);
    assert_string_equal(connection->headers[0], "Impersonate-User: me");
    assert_string_equal(connection->headers[1], "Impersonate-Group: new");
    assert_string_equal(connection->headers[2], "Impersonate-Extra-a%2Fb: c");
    connection_free(connection);

    expect_refusal((struct connect_flags){ .context = "y" },
                   "there is no context \"y\" in k (it has x)");
    expect_refusal((struct connect_flags){ .user = "v" }, "there is no user \"v\"");
    expect_refusal((struct connect_flags){ .cluster = "d" }, "there is no cluster \"d\"");
    expect_refusal((struct connect_flags){ .as = "a\r\nX: y" }, "a name to impersonate holds");
    expect_refusal((struct connect_flags){ .as = " " }, "a name to impersonate is blank");
    expect_refusal((struct connect_flags){ .kubeconfig = "no" },
                   "cannot read the kubeconfig: no: No such");
}

static void test_bad_entries_name_file_line_and_cause(void **state)
{
    static const struct {
        const char *cluster, *user, *want;
    } cases[] = {
        { "", "", "k:2: the cluster \"c\" has no server" },
        { "server: 'ftp://a.test'", "", "k:2: server must be a URL" },
        { "server: 'https://a.test:0'", "", "k:2: server must be a URL" },
        { "server: [a]", "", "k:2: server must be text" },
        { SERVER ", tls-server-name: a/b", "", "k:2: tls-server-name is not a host name" },
        { SERVER ", insecure-skip-tls-verify: 'true'", "",
          "k:2: insecure-skip-tls-verify must be true" },
        { SERVER ", certificate-authority: no.crt", "",
          "k:2: cannot read the certificate-authority: ./no.crt" },
        { SERVER ", certificate-authority: k", "", "k:2: ./k holds no PEM block" },
        { SERVER ", certificate-authority-data: '!'", "",
          "k:2: certificate-authority-data is not base64" },
        { SERVER ", certificate-authority-data: DATA+OMITTED", "",
          "k:2: certificate-authority-data was left out" },
        { SERVER ", certificate-authority: k, certificate-authority-data: a", "",
          "k:2: certificate-authority and" },
        { SERVER ", insecure-skip-tls-verify: true, certificate-authority-data: " PEM_BASE64, "",
          "k:2: insecure-skip-tls-verify and" },
        { SERVER ", proxy-url: 'ftp://me:SECRET@p'", "", "k:2: proxy-url must start" },
        { SERVER, "token: 123", "k:3: token must be text; put it in quotes" },
        { SERVER, "token: *SECRET", "k:3: this alias needs an anchor" },
        { SERVER, "token: SECRET, username: me", "k:3: a token and a username" },
        { SERVER, "client-certificate-data: " PEM_BASE64,
          "k:3: the client certificate has no client-key" },
        { SERVER, "as-groups: [g]", "impersonating a group or a uid needs a user" },
        { SERVER, "auth-provider: {name: gcp}",
          "k:3: neither kubectl nor rolltop supports the auth-provider \"gcp\"; use gke-" },
        { SERVER, "exec: {command: a, apiVersion: client.authentication.k8s.io/v1alpha1}",
          "k:3: exec's apiVersion must" },
        { SERVER, EXEC "}", "k:3: exec has no command" },
        { SERVER, EXEC "command: a, args: [1]}", "k:3: each entry of args must be text" },
        { SERVER, EXEC "command: a, env: [{value: SECRET}]}",
          "k:3: a variable in env has no name" },
        { SERVER, EXEC "command: a, interactiveMode: Maybe}", "k:3: interactiveMode must" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_config("k", cases[i].cluster, cases[i].user);
        expect_refusal((struct connect_flags){ 0 }, cases[i].want);
    }
}

static void test_bad_files(void **state)
{
    static const struct {
        const char *text, *want;
    } cases[] = {
        { "", "the kubeconfig k has no contexts" },
        { "SECRET", "k:1: a kubeconfig must be a mapping" },
        { "\nkind: Pod", "k:2: not a kubeconfig" },
        { "users: {a: b}", "k:1: users must be a list" },
        { "users:\n- name: a\n- name: a", "k:3: the user \"a\" is already defined on line 2" },
        { "contexts: [{name: b}, {name: a}]",
          "k sets no current-context; pass --context (it has a, b)" },
        { "current-context: a\ncontexts: [{name: a}]", "k:2: the context \"a\" names no cluster" },
    };
    (void)state;
    expect_refusal((struct connect_flags){ 0 }, "no kubeconfig found at /");
    for (size_t i = 0; i < COUNT(cases); i++) {
        scratch_write("k", cases[i].text);
        expect_refusal((struct connect_flags){ .kubeconfig = "k" }, cases[i].want);
    }
    expect_refusal((struct connect_flags){ .kubeconfig = "/dev/zero" },
                   "cannot read the kubeconfig: /dev/zero: larger than the limit of 16 MiB");
}

static void test_in_a_pod(void **state)
{
    const struct connect_flags flags = { .service_account = "account" };
    (void)state;
    setenv("KUBERNETES_SERVICE_HOST", "2001:db8::1", 1);
    setenv("KUBERNETES_SERVICE_PORT", "443", 1);
    expect_refusal(flags, "no kubeconfig found");
    scratch_write("account/token", "t");
    scratch_write("account/ca.crt", PEM);
    scratch_write("account/namespace", "shop\n");
    struct connection *connection = resolve(flags);
    assert_string_equal(connection->context, "in-cluster");
    assert_string_equal(connection->server, "https://[2001:db8::1]:443");
    assert_string_equal(connection->namespace, "shop");
    assert_string_equal(connection->authority, PEM);
    assert_string_equal(connection->login.token_file, "account/token");
    connection_free(connection);

    /* A kubeconfig comes first, but one that names no namespace takes the pod's. */
    write_config("k", SERVER, "");
    setenv("POD_NAMESPACE", "jobs", 1);
    connection = resolve(flags);
    assert_string_equal(connection->server, "https://a.test");
    assert_string_equal(connection->namespace, "jobs");
    assert_null(connection->login.token_file);
    connection_free(connection);
}

static void test_a_file_is_read_up_to_its_limit(void **state)
{
    struct buf text = { 0 };
    struct error err;
    (void)state;
    scratch_write("f", "12345");
    assert_true(file_read("f", 5, &text, &err));
    assert_string_equal(text.data, "12345");
    assert_false(file_read("f", 4, &text, &err));
    assert_string_equal(err.message, "f: larger than the limit of 4 bytes");
    assert_false(file_read(".", 1 << 20, &text, &err));
    assert_string_equal(err.message, ".: Is a directory");
    buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(test_the_first_file_to_name_a_thing_wins_whole),
        SCRATCH_TEST(test_paths_start_from_their_file),
        SCRATCH_TEST(test_server_urls),
        SCRATCH_TEST(test_flags_override),
        SCRATCH_TEST(test_bad_entries_name_file_line_and_cause),
        SCRATCH_TEST(test_bad_files),
        SCRATCH_TEST(test_in_a_pod),
        SCRATCH_TEST(test_a_file_is_read_up_to_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
