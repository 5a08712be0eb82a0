#include <stdlib.h>

#include "api/login/proxy.h"
#include "core/base/text.h"
#include "tests/support/scratch.h"

/* `want` is the proxy, or else the error. Nothing is connected to. */
static void expect(const char *why, const char *url, const char *proxy_url, const char *want)
{
    struct arena arena = { 0 };
    struct address server;
    struct error err;
    const char *got;
    assert_true(address_parse(url, &arena, &server));
    if (!proxy_choose(&server, proxy_url, &arena, &got, &err))
        got = err.message;
    if (!text_is(got, want))
        fail_msg("%s, for %s: got \"%s\", want \"%s\"", why, url, got, want);
    arena_free(&arena);
}

static void test_no_proxy(void **state)
{
    static const struct {
        const char *list, *server;
        bool direct;
    } cases[] = {
        { "", "https://a.test", false },
        { "", "https://localhost:6443", true },
        { "", "https://127.8.0.1", true },
        { "", "https://[::1]:6443", true },
        { "a.test", "https://A.test", true },
        { "A.TEST", "https://api.a.test", true },
        { "a.test", "https://data.test", false },
        { ".a.test", "https://a.test", false },
        { ".a.test", "https://api.a.test", true },
        { "*.a.test", "https://api.a.test", true },
        { "*.a.test", "https://a.test", false },
        { "b.test, * ,c.test", "https://a.test", true },
        { "a.test:6443", "https://a.test:6443", true },
        { "a.test:6443", "https://a.test", false },
        { "a.test:443", "https://a.test", true },
        { "192.0.2.0/25", "https://192.0.2.127", true },
        { "192.0.2.0/25", "https://192.0.2.128", false },
        { "192.0.2.0/33", "https://192.0.2.0", false },
        { "192.0.2.7:6443", "https://192.0.2.7:6443", true },
        { "2.7", "https://192.0.2.7", false },
        { "2001:db8::/32", "https://[2001:db8::7]", true },
        { "2001:db8:0::7", "https://[2001:db8::7]", true },
        { "[2001:db8::7]:1", "https://[2001:db8::7]", false },
        { "::/0", "https://192.0.2.7", false },
        { ",, ,/,:,[", "https://a.test", false },
    };
    (void)state;
    setenv("HTTPS_PROXY", "proxy.test:3128", 1);
    for (size_t i = 0; i < COUNT(cases); i++) {
        setenv("NO_PROXY", cases[i].list, 1);
        expect(cases[i].list, cases[i].server, NULL,
               cases[i].direct ? "" : "http://proxy.test:3128");
    }
}

static void test_which_variable_counts(void **state)
{
    (void)state;
    setenv("ALL_PROXY", "all.test", 1);
    expect("ALL_PROXY is ignored", "https://a.test", NULL, "");
    setenv("HTTP_PROXY", "plain.test", 1);
    expect("HTTP_PROXY is not for TLS", "https://a.test", NULL, "");
    expect("HTTP_PROXY", "http://a.test", NULL, "http://plain.test:80");
    setenv("https_proxy", "https://me:pw@lower.test/", 1);
    expect("lower case", "https://a.test", NULL, "https://me:pw@lower.test:443");
    setenv("HTTPS_PROXY", "socks5://upper.test", 1);
    expect("upper case wins", "https://a.test", NULL, "socks5h://upper.test:1080");
    setenv("no_proxy", "*", 1);
    expect("no_proxy", "https://a.test", NULL, "");
    expect("proxy-url beats all", "https://localhost", "http://own.test:1", "http://own.test:1");
}

static void test_a_bad_proxy_is_named_but_not_quoted(void **state)
{
    (void)state;
    setenv("https_proxy", "http://me:secret@proxy.test:port", 1);
    expect("a bad port", "https://a.test", NULL, "https_proxy is not a URL");
    expect("a bad scheme", "https://a.test", "ftp://proxy.test",
           "proxy-url must start with http://, https:// or socks5://");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(test_no_proxy),
        SCRATCH_TEST(test_which_variable_counts),
        SCRATCH_TEST(test_a_bad_proxy_is_named_but_not_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
