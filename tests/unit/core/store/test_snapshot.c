/* Files as people save them, from their bytes to the store. */
#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/json/document.h"
#include "core/json/paste.h"
#include "core/store/snapshot.h"
#include "tests/support/fixture.h"

#define META(name) "{\"name\":\"" name "\",\"uid\":\"" name "\"}"
#define OBJECT(kind, name)                                                                         \
    "{\"apiVersion\":\"v1\",\"kind\":\"" kind "\",\"metadata\":" META(name) "}"
#define POD(name) OBJECT("Pod", name)
#define OWNER OBJECT("ReplicationController", "rc")
#define OWNED(name)                                                                                \
    "{\"apiVersion\":\"v1\",\"kind\":\"Pod\",\"metadata\":{\"name\":\"" name "\",\"uid\":\"" name  \
    "\",\"ownerReferences\":[{\"uid\":\"rc\",\"controller\":true}]}}"
#define JSON_LIST(items)                                                                           \
    "{\n  \"apiVersion\": \"v1\",\n  \"items\": [" items "],\n  \"kind\": \"List\"\n}\n"
#define YAML_LIST(items) "apiVersion: v1\nitems: [" items "]\nkind: List\nmetadata: {}\n"
#define YAML_POD(name) "apiVersion: v1\nkind: Pod\nmetadata: " META(name) "\n"
#define TYPED_JSON(name)                                                                           \
    "{\"kind\":\"PodList\",\"apiVersion\":\"v1\",\"items\":[{\"metadata\":" META(name) "}]}\n"
#define TYPED_YAML(name) "apiVersion: v1\nitems:\n- metadata: " META(name) "\nkind: PodList\n"
#define WARNING "Warning: apps.openshift.io/v1 DeploymentConfig is deprecated: use [another]\n"
#define LOG(text)                                                                                  \
    "==== START logs for container app of pod shop/a ====\n" text                                  \
    "==== END logs for container app of pod shop/a ====\n"

/* Which of the pods a to d it holds, or else the refusal. */
static void expect(const char *why, const char *bytes, size_t len, const char *want)
{
    struct buf storage = { 0 }, got = { 0 };
    struct store *store = store_new();
    struct error err;
    cJSON *documents = NULL;
    bool ok = snapshot_parse("f", paste_unwrap((struct span){ bytes, len }, &storage), &documents,
                             &err) &&
              snapshot_load(store, "f", documents, &(millis){ 0 }, &err);
    for (char name[] = "a"; ok && *name <= 'd'; ++*name)
        buf_puts(&got, store_get(store, name) ? name : "");
    if (ok ? !text_is(buf_text(&got), want)
           : !text_starts(want, "f:") || !text_starts(err.message, want))
        fail_msg("%s: got %s, want %s", why, ok ? buf_text(&got) : err.message, want);
    cJSON_Delete(documents);
    store_free(store);
    buf_free(&storage);
    buf_free(&got);
}

static void test_saved_forms(void **state)
{
    static const char *const cases[][3] = {
        { "appended YAML", YAML_LIST(POD("a")) YAML_LIST("") YAML_LIST(POD("b") "," POD("c")),
          "abc" },
        { "appended JSON", JSON_LIST(POD("a")) JSON_LIST("") JSON_LIST(POD("b") "," POD("c")),
          "abc" },
        { "objects and lists", YAML_POD("a") YAML_LIST(POD("b")) YAML_POD("c") YAML_POD("d"),
          "abcd" },
        { "a key that is only repeated", "apiVersion: v1\n" YAML_POD("a"), "a" },
        { "lists in an array", "[" JSON_LIST(POD("a")) "," JSON_LIST(POD("b")) "]", "ab" },
        { "the last of two items keys", "{\"items\":[" POD("a") "],\"items\":[" POD("b") "]}",
          "b" },
        { "an alias to an item", "items: [&a " POD("a") ", *a, {<<: *a, metadata: " META("b") "}]",
          "ab" },
        { "a merge of items", "items: &i [" POD("a") "]\nx: {<<: *i}", "a" },
        { "a warning above JSON", WARNING JSON_LIST(POD("a")), "a" },
        { "warnings round YAML", WARNING YAML_LIST(POD("a")) WARNING YAML_LIST(POD("b")), "ab" },
        { "other messages",
          "E0102 15:04:05.123456   17 memcache.go:287] couldn't get: list\n" JSON_LIST(POD(
              "a")) "Error from server (Forbidden): events is forbidden: no\nNo resources found\n",
          "a" },
        { "a dump",
          TYPED_JSON("a") LOG("```\n" POD("c") "\n$ \xff\nno line end") TYPED_JSON("b") LOG(""),
          "ab" },
        { "a dump in YAML", TYPED_YAML("a") LOG("---\nNAME x\n") "---\n" TYPED_YAML("b"), "ab" },
        { "a later look replaces an owner's pods",
          YAML_LIST(OWNER "," OWNED("a") "," OWNED("b") "," POD("d"))
              YAML_LIST(OWNED("b") "," OWNED("c") "," OWNER),
          "bcd" },
        { "unless it lists no pods", YAML_LIST(OWNER "," OWNED("a")) YAML_LIST(OWNER), "a" },
        { "pods that were saved one by one", OWNER OWNED("a") OWNED("b"), "ab" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++)
        expect(cases[i][0], cases[i][1], strlen(cases[i][1]), cases[i][2]);
}

static void test_what_cannot_be_read_is_named(void **state)
{
    static const char *const cases[][2] = {
        { "NAME   READY\nweb    1/1\n", "f:1: this is a table" },
        { "$ kubectl get pods -A\nNAMESPACE   NAME\n", "f:2: this is a table" },
        { YAML_POD("a") "LAST SEEN   TYPE\n", "f:4: this is a table" },
        { "Name:         web\nNamespace:    shop\n", "f:1: this is from `kubectl describe`" },
        { "\x1f\x8b\x08\n```\n", "f: it is compressed with gzip" },
        { "\x28\xb5\x2f\xfd", "f: it is compressed with zstd" },
        { "PK\3\4", "f: it is a zip archive" },
        { "error: You must be logged in\n", "f: the file is empty, or has only" },
        { WARNING "{\"items\":[\n" POD("a") "\n" POD("b") "]}", "f:4: did not find expected" },
        { "{\"items\":[" POD("a") ",7]}", "f: item 2 is not a Kubernetes object" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++)
        expect(cases[i][0], cases[i][0], strlen(cases[i][0]), cases[i][1]);
}

static void put_pod(struct buf *out, const char *name, const char *filling, int times)
{
    buf_printf(out, "{\"apiVersion\":\"v1\",\"kind\":\"Pod\",\"metadata\":" META("%s") ",\"x\":[",
               name, name);
    while (times--)
        buf_puts(out, filling);
    buf_puts(out, "0]}");
}

static void test_the_limits_count_for_each_object(void **state)
{
    static const char *const starts[] = { "{\"items\":[", "{items: [" };
    char *long_text = xasprintf("\"%*s\",", 1 << 20, "x");
    const struct {
        const char *filling;
        int times;
        const char *want;
    } cases[] = {
        { "\"\",", DOCUMENT_MAX_VALUES / 2 + 1, "ab" },
        { "\"\",", DOCUMENT_MAX_VALUES, "f:1: one object passes the limit of 1000000 values" },
        { long_text, 9, "ab" },
        { long_text, 16, "f:1: one object passes the limit of 16 MiB" },
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases) * COUNT(starts); i++) {
        struct buf text = { 0 };
        buf_puts(&text, starts[i % 2]);
        put_pod(&text, "a", cases[i / 2].filling, cases[i / 2].times);
        buf_putc(&text, ',');
        put_pod(&text, "b", cases[i / 2].filling, cases[i / 2].times);
        buf_puts(&text, "]}");
        expect(starts[i % 2], text.data, text.len, cases[i / 2].want);
        buf_free(&text);
    }
    free(long_text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_saved_forms),
        cmocka_unit_test(test_what_cannot_be_read_is_named),
        cmocka_unit_test(test_the_limits_count_for_each_object),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
