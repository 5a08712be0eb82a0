#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/json/document.h"

#define BYTES(literal) literal, sizeof(literal) - 1

/* The documents as compact JSON, or else the error. The caller frees it. */
static char *outcome(const char *bytes, size_t len)
{
    cJSON *documents;
    struct error err;
    if (!document_parse("f", bytes, len, &documents, &err)) {
        assert_int_equal(err.code, ERR_USAGE);
        return xstrdup(err.message);
    }
    char *json = json_print(documents);
    cJSON_Delete(documents);
    return json;
}

static void expect(const char *why, const char *bytes, size_t len, const char *start)
{
    char *got = outcome(bytes, len);
    if (!text_starts(got, start))
        fail_msg("%s: got %.300s, want %s", why, got, start);
    free(got);
}

static void test_every_saved_form_reads_alike(void **state)
{
    static const struct {
        const char *why, *bytes;
        size_t len;
    } cases[] = {
        { "block", BYTES("a:\n- é\n") },
        { "flow", BYTES("{a: [é],}") },
        { "JSON with tabs", BYTES("{\n\t\"a\": [\"\\u00e9\"]\n}\n") },
        { "JSON, then a comment", BYTES("{\"a\":[\"é\"]} # done") },
        { "comments and markers", BYTES("# top\n---\na: # here\n  - é\n...\n---\n") },
        { "CRLF", BYTES("a:\r\n- é\r\n") },
        { "a BOM", BYTES("\xef\xbb\xbf"
                         "a: [é]") },
        { "a BOM before JSON", BYTES("\xef\xbb\xbf{\"a\":[\"é\"]}") },
        { "UTF-16LE", BYTES("\xff\xfe"
                            "a\0:\0 \0[\0\xe9\0]\0\r\0\n\0") },
        { "UTF-16BE", BYTES("\xfe\xff\0a\0:\0 \0[\0\xe9\0]") },
        { "UTF-16 with no BOM", BYTES("a\0:\0 \0[\0\xe9\0]\0") },
        { "a repeated key", BYTES("a: 1\na: [é]") },
        { "a repeated key in JSON", BYTES("{\"a\":1,\"a\":[\"é\"]}") },
        { "an anchor in a replaced key", BYTES("a: &x é\na: [*x]") },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++)
        expect(cases[i].why, cases[i].bytes, cases[i].len, "[{\"a\":[\"é\"]}]");
}

static void test_values(void **state)
{
    static const struct {
        const char *text, *want;
    } cases[] = {
        { "", "[]" },
        { "# nothing\n", "[]" },
        { "a: 1\n---\n---\nb: 2", "[{\"a\":1},{\"b\":2}]" },
        { "{\"a\":1}{\"b\":2}\n---\nc: 3", "[{\"a\":1},{\"b\":2},{\"c\":3}]" },
        { "[yes, No, on, ~, null, 'yes', \"null\", !!str true, nope]",
          "[[true,false,true,null,null,\"yes\",\"null\",\"true\",\"nope\"]]" },
        { "[0644, 0x1F, 0o17, 0b11, 1_000, -7, +7, 09, .5, 1., 1e3, !!int '4']",
          "[[420,31,15,3,1000,-7,7,9,0.5,1,1000,4]]" },
        { "[1.2.3, 10%, 0x, 1e, -, 12e4567, 2026-01-02, '7']",
          "[[\"1.2.3\",\"10%\",\"0x\",\"1e\",\"-\",\"12e4567\",\"2026-01-02\",\"7\"]]" },
        { "a: 9007199254740993", "[{\"a\":9007199254740993}]" },
        { "80: x\ntrue: z", "[{\"80\":\"x\",\"true\":\"z\"}]" },
        { "a: \"x\\0y\"", "[{\"a\":\"x\\u0000y\"}]" },
        { "a: !!binary aGk=", "[{\"a\":\"hi\"}]" },
        { "a: |\r\n  x\r\n  z\r\n", "[{\"a\":\"x\\nz\\n\"}]" },
        { "- &x {a: 1, b: 1}\n- {<<: *x, b: 2}", "[[{\"a\":1,\"b\":1},{\"a\":1,\"b\":2}]]" },
        { "<<: [{a: 1}, {a: 2, b: 2}]", "[{\"b\":2,\"a\":1}]" },
        { "'<<': 1", "[{\"<<\":1}]" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++)
        expect(cases[i].text, cases[i].text, strlen(cases[i].text), cases[i].want);
    expect("a surrogate pair", BYTES("\xff\xfe\x3d\xd8\x00\xde"), "[\"😀\"]");
}

static void test_faults_name_their_line(void **state)
{
    static const struct {
        const char *bytes;
        size_t len;
        const char *want;
    } cases[] = {
        { BYTES("a:\n\tb: 1\n"), "f:2: found a tab" },
        { BYTES("```yaml\na: 1\n```\n"), "f:1: found a Markdown code fence" },
        { BYTES("  ```\n  a: 1\n  ```"), "f:1: found a Markdown code fence" },
        { BYTES("{\"a\":1}\n```"), "f:2: found a Markdown code fence" },
        { BYTES("See below\n~~~\na: 1\n~~~"), "f:2: found a Markdown code fence" },
        { BYTES("a: |\n  ```\nb:\n\tc: 1\n"), "f:4: found a tab" },
        { BYTES("a: 1\n b: 2\n"), "f:2: mapping values are not allowed" },
        { BYTES("a: 1\nb: \"open\nc: 2\n"), "f:3: ends too soon" },
        { BYTES("{\n\"a\": 1\n\"b\": 2\n}"), "f:3: did not find expected ',' or '}'" },
        { BYTES("{\"a\":1}\n{\"b\":\n[1,"), "f:3: ends too soon" },
        { BYTES("{\"a\":1} junk"), "f:1: " },
        { BYTES("a: 1\nb: *gone"), "f:2: this alias needs an anchor" },
        { BYTES("a: &x [*x]"), "f:1: this alias needs an anchor" },
        { BYTES("a: 1\n<<: 2"), "f:2: << takes a mapping" },
        { BYTES("a: {{ .Values.a }}"), "f:1: a key must be text" },
        { BYTES("a: 1\nb: caf\xe9 x\n"), "f:2: not UTF-8" },
        { BYTES("{\"a\":\"x\0y\"}"), "f:1: not UTF-8" },
        { BYTES("\xff\xfe"
                "a\0\n\0\x00\xd8"),
          "f:2: broken UTF-16" },
        { BYTES("\xff\xfe"
                "a\0b"),
          "f:1: broken UTF-16" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++)
        expect(cases[i].want, cases[i].bytes, cases[i].len, cases[i].want);
}

static void nest(struct buf *text, int depth, const char *core)
{
    for (int i = 0; i < depth; i++)
        buf_putc(text, '[');
    buf_puts(text, core);
    for (int i = 0; i < depth; i++)
        buf_putc(text, ']');
}

static void test_nesting_is_limited(void **state)
{
    static const char *const cores[] = { "1", "yaml" };
    struct buf text = { 0 };
    (void)state;
    for (size_t i = 0; i < COUNT(cores); i++) {
        nest(&text, DOCUMENT_MAX_DEPTH, cores[i]);
        expect("at the limit", text.data, text.len, "[[[");
        buf_truncate(&text, 0);
        nest(&text, DOCUMENT_MAX_DEPTH + 1, cores[i]);
        expect("past it", text.data, text.len, "f:1: nested deeper than the limit of 200");
        buf_truncate(&text, 0);
    }
    buf_puts(&text, "a: &a ");
    nest(&text, DOCUMENT_MAX_DEPTH / 2, "1");
    buf_puts(&text, "\nb: ");
    nest(&text, DOCUMENT_MAX_DEPTH / 2, "*a");
    expect("through an alias", text.data, text.len, "f:2: nested deeper");
    buf_free(&text);
}

static void test_alias_expansion_is_limited(void **state)
{
    struct buf text = { 0 };
    (void)state;
    buf_puts(&text, "[&a0 x");
    for (int i = 0; i < 40; i++)
        buf_printf(&text, ", &a%d [*a%d, *a%d]", i + 1, i, i);
    expect("doubling", text.data, text.len, "f:1: aliases expand past the limit of 16 MiB");
    buf_free(&text);
}

static void test_many_keys_keep_the_last(void **state)
{
    struct buf text = { 0 };
    (void)state;
    for (int i = 0; i < 100; i++)
        buf_printf(&text, "k%d: %d\n", i % 2, i);
    expect("100 keys", text.data, text.len, "[{\"k0\":98,\"k1\":99}]");
    buf_free(&text);
}

static void test_yaml_is_written_as_kubectl_does_and_reads_back(void **state)
{
    static const char json[] =
        "{\"kind\":\"Pod\",\"spec\":{\"list\":[{\"a\":1,\"b\":[[],[2,3]]},\"shop/web:v1\"],"
        "\"none\":{}},\"on\":[\"no\",\"007\",\"a: b\",\"\",\"\\u001b[0m\\n\",\"\\u2028\",null,"
        "9007199254740993]}";
    static const char yaml[] = "kind: Pod\n"
                               "spec:\n"
                               "  list:\n"
                               "  - a: 1\n"
                               "    b:\n"
                               "    - []\n"
                               "    - - 2\n"
                               "      - 3\n"
                               "  - shop/web:v1\n"
                               "  none: {}\n"
                               "\"on\":\n"
                               "- \"no\"\n"
                               "- \"007\"\n"
                               "- \"a: b\"\n"
                               "- \"\"\n"
                               "- \"\\e[0m\\n\"\n"
                               "- \"\\L\"\n"
                               "- null\n"
                               "- 9007199254740993\n";
    cJSON *tree = json_parse(BYTES(json)), *again;
    struct buf out = { 0 };
    struct error err;
    (void)state;
    document_write_yaml(&out, tree);
    assert_string_equal(out.data, yaml);
    assert_true(document_parse("f", out.data, out.len, &again, &err));
    assert_true(json_equal(tree, again->child));
    cJSON_Delete(tree);
    cJSON_Delete(again);
    buf_free(&out);
}

static void test_base64(void **state)
{
    static const struct {
        const char *plain, *coded;
    } cases[] = {
        { "", "" }, { "f", "Zg==" }, { "fo", "Zm8=" }, { "foo", "Zm9v" }, { "\xfb\xff", "+/8=" },
    };
    struct buf out = { 0 };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        encoding_put_base64(&out, cases[i].plain, strlen(cases[i].plain));
        assert_string_equal(buf_text(&out), cases[i].coded);
        buf_truncate(&out, 0);
        assert_true(encoding_from_base64(&out, cases[i].coded, strlen(cases[i].coded)));
        assert_string_equal(buf_text(&out), cases[i].plain);
        buf_truncate(&out, 0);
    }
    assert_true(encoding_from_base64(&out, BYTES("-_\r\n8")));
    assert_string_equal(out.data, "\xfb\xff");
    assert_false(encoding_from_base64(&out, BYTES("Zm9vZ")));
    assert_false(encoding_from_base64(&out, BYTES("Zg==Zg")));
    assert_false(encoding_from_base64(&out, BYTES("Zm*v")));
    buf_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_saved_form_reads_alike),
        cmocka_unit_test(test_values),
        cmocka_unit_test(test_faults_name_their_line),
        cmocka_unit_test(test_nesting_is_limited),
        cmocka_unit_test(test_alias_expansion_is_limited),
        cmocka_unit_test(test_many_keys_keep_the_last),
        cmocka_unit_test(test_yaml_is_written_as_kubectl_does_and_reads_back),
        cmocka_unit_test(test_base64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
