#include <ev.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/login/credentials.h"
#include "api/sys/file.h"
#include "core/base/text.h"
#include "tests/support/scratch.h"

#define V1 "client.authentication.k8s.io/v1"
#define ANSWER(status) "echo '{\"apiVersion\":\"" V1 "\",\"status\":{" status "}}'\n"
/* Gives the tokens t1, t2 and so on. */
#define COUNTING "echo >>runs\n" ANSWER("\"token\":\"t'$(grep -c '' runs)'\"")
/* The claims are {"exp":1}. */
#define EXPIRED_JWT "x.eyJleHAiOjF9.x"

struct rig {
    struct ev_loop *loop;
    struct plugin_spec plugin;
    struct login login;
    struct credentials *credentials;
    const struct secret *secret;
    struct error err;
};

static void on_change(void *user)
{
    const struct rig *rig = user;
    ev_break(rig->loop, EVBREAK_ONE);
}

static void on_lend(void *user, bool lend)
{
    (void)user, (void)lend;
}

/* Plugins run as they do behind the live screen, where their words are kept. */
static void rig_open(struct rig *rig, struct login login)
{
    rig->login = login;
    rig->loop = rig->loop ? rig->loop : ev_loop_new(0);
    rig->credentials = credentials_new(
        rig->loop, &rig->login, &(struct terminal_lender){ .lend = on_lend }, on_change, rig);
}

static void rig_open_plugin(struct rig *rig, const char *script)
{
    static const char *argv[] = { "./login", "an argument", NULL }, *env[] = { "HOME=own", NULL };
    char *text = xasprintf("#!/bin/sh\n%s", script);
    scratch_write("login", text);
    free(text);
    rig->plugin = (struct plugin_spec){ .api_version = V1, .argv = argv, .env = env };
    rig_open(rig, (struct login){ .plugin = &rig->plugin });
}

static void rig_close(struct rig *rig)
{
    credentials_free(rig->credentials);
    ev_loop_destroy(rig->loop);
}

static enum credentials_state ask(struct rig *rig)
{
    return credentials_get(rig->credentials, &rig->secret, &rig->err);
}

/* The Authorization header's value, or else the failure. */
static const char *await(struct rig *rig)
{
    enum credentials_state state;
    while ((state = ask(rig)) == CREDENTIALS_PENDING)
        ev_run(rig->loop, 0);
    return state == CREDENTIALS_READY ? strchr(rig->secret->authorization, ' ') + 1
                                      : rig->err.message;
}

static void test_a_token_file_is_followed(void **state)
{
    struct rig rig = { 0 };
    (void)state;
    rig_open(&rig, (struct login){ .token_file = "token" });
    assert_string_equal(await(&rig), "cannot use the token file token: No such file or directory");
    scratch_write("token", "\xef\xbb\xbfone\r\n");
    assert_string_equal(await(&rig), "Bearer one");
    unsigned first = rig.secret->generation;
    assert_false(credentials_rejected(rig.credentials, first));
    scratch_write("token", "");
    assert_string_equal(await(&rig), "Bearer one");
    scratch_write("token", "two");
    assert_true(credentials_rejected(rig.credentials, first));
    assert_string_equal(await(&rig), "Bearer two");
    rig_close(&rig);
}

static void test_static_logins(void **state)
{
    static const struct {
        struct login login;
        const char *want;
    } cases[] = {
        { { .username = "me", .password = "pw" }, "Basic bWU6cHc=" },
        { { .token = "kept", .token_file = "absent" }, "Bearer kept" },
        { { .token = "a\r\nX-Other: b" }, "the token holds a line break or control character" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct rig rig = { 0 };
        rig_open(&rig, cases[i].login);
        assert_string_equal(await(&rig), cases[i].want);
        rig_close(&rig);
    }
}

static void test_an_expired_id_token_is_taken_afresh_from_the_kubeconfig(void **state)
{
    struct rig rig = { 0 };
    (void)state;
    rig_open(&rig, (struct login){ .token = EXPIRED_JWT, .oidc_file = "k", .oidc_user = "u" });
    assert_true(text_starts(await(&rig), "the OIDC id-token of \"u\" has expired"));
    scratch_write("k", "users: [{name: u, user: {auth-provider: {config: {id-token: new}}}}]");
    assert_string_equal(await(&rig), "Bearer new");
    rig_close(&rig);
}

static void test_a_plugin_gets_its_arguments_and_environment(void **state)
{
    struct rig rig = { .loop = ev_default_loop(0) };
    (void)state;
    rig_open_plugin(&rig, "echo \"$1|$HOME|$KUBERNETES_EXEC_INFO\" >seen\n" COUNTING);
    assert_string_equal(await(&rig), "Bearer t1");
    struct buf seen = { 0 };
    assert_true(file_read("seen", 1000, &seen, &rig.err));
    assert_string_equal(seen.data,
                        "an argument|own|{\"kind\":\"ExecCredential\",\"apiVersion\":\"" V1
                        "\",\"spec\":{\"interactive\":false}}\n");
    buf_free(&seen);
    rig_close(&rig);
}

static void test_a_refusal_reruns_the_plugin_but_not_in_a_loop(void **state)
{
    struct rig rig = { 0 };
    (void)state;
    rig_open_plugin(&rig, COUNTING);
    assert_string_equal(await(&rig), "Bearer t1");
    assert_int_equal(ask(&rig), CREDENTIALS_READY);
    unsigned first = rig.secret->generation;
    assert_true(credentials_rejected(rig.credentials, first));
    assert_string_equal(await(&rig), "Bearer t2");
    /* A late refusal of the old token says nothing about the new. */
    assert_true(credentials_rejected(rig.credentials, first));
    assert_string_equal(await(&rig), "Bearer t2");

    int reruns = 0;
    while (reruns < 10 && credentials_rejected(rig.credentials, rig.secret->generation)) {
        await(&rig);
        reruns++;
    }
    assert_in_range(reruns, 0, 9);
    credentials_accepted(rig.credentials, rig.secret->generation);
    assert_true(credentials_rejected(rig.credentials, rig.secret->generation));
    rig_close(&rig);
}

static void test_a_failure_after_a_success_is_a_lapse(void **state)
{
    struct rig rig = { 0 };
    (void)state;
    rig_open_plugin(&rig, "test -e runs && exit 1\n" COUNTING);
    assert_string_equal(await(&rig), "Bearer t1");
    assert_true(credentials_rejected(rig.credentials, rig.secret->generation));
    await(&rig);
    assert_int_equal(ask(&rig), CREDENTIALS_LAPSED);
    rig_close(&rig);
}

static void test_a_waiting_plugin_blocks_nothing_and_can_be_cancelled(void **state)
{
    struct rig rig = { 0 };
    (void)state;
    rig_open_plugin(&rig, "exec sleep 3600\n");
    assert_int_equal(ask(&rig), CREDENTIALS_PENDING);
    ev_run(rig.loop, EVRUN_NOWAIT);
    assert_int_equal(ask(&rig), CREDENTIALS_PENDING);
    rig_close(&rig);
}

static void test_plugin_failures(void **state)
{
    static const struct {
        const char *script, *want;
    } cases[] = {
        { "echo noise >&2; echo 'SSO session expired' >&2; exit 3",
          "failed with exit code 3: SSO session expired" },
        { "echo 'bad abcdefghijklmnopqrstuvwxyz.0123456789' >&2; exit 1",
          "failed with exit code 1: bad [hidden]" },
        { "kill -9 $$", "was ended by signal 9" },
        { "", "printed nothing" },
        { "echo SECRET", "printed something that is not JSON" },
        { "echo '{\"apiVersion\":\"v1\"}'", "did not print an ExecCredential of " V1 },
        { ANSWER(""), "gave neither a token nor a certificate" },
        { ANSWER("\"clientKeyData\":\"SECRET\""),
          "gave a certificate without its key, or a key without its certificate" },
        { "exec yes", "printed more than the limit of 1 MiB" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct rig rig = { 0 };
        char *want = xasprintf("the credential plugin ./login %s", cases[i].want);
        rig_open_plugin(&rig, cases[i].script);
        assert_string_equal(await(&rig), want);
        assert_int_equal(ask(&rig), CREDENTIALS_FAILED);
        rig_close(&rig);
        free(want);
    }
}

static void test_a_missing_plugin_shows_its_hint(void **state)
{
    struct rig rig = { 0 };
    (void)state;
    rig_open_plugin(&rig, "");
    unlink("login");
    rig.plugin.install_hint = "Install it:\n\n  make login\n";
    assert_string_equal(await(&rig),
                        "the credential plugin ./login was not found: Install it: make login");
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(test_a_token_file_is_followed),
        SCRATCH_TEST(test_static_logins),
        SCRATCH_TEST(test_an_expired_id_token_is_taken_afresh_from_the_kubeconfig),
        SCRATCH_TEST(test_a_plugin_gets_its_arguments_and_environment),
        SCRATCH_TEST(test_a_refusal_reruns_the_plugin_but_not_in_a_loop),
        SCRATCH_TEST(test_a_failure_after_a_success_is_a_lapse),
        SCRATCH_TEST(test_a_waiting_plugin_blocks_nothing_and_can_be_cancelled),
        SCRATCH_TEST(test_plugin_failures),
        SCRATCH_TEST(test_a_missing_plugin_shows_its_hint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
