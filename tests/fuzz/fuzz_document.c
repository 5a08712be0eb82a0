/* Any bytes give documents or an error that names the file. What is printed reads back equal. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/json/document.h"
#include "tests/fuzz/fuzz.h"

static bool is_number(const cJSON *node)
{
    return cJSON_IsNumber(node) || cJSON_IsRaw(node);
}

/* A fraction may lose its last digit in cJSON's printer, and one that overflows becomes text. */
static bool same(const cJSON *one, const cJSON *other)
{
    if (!one || !other)
        return one == other;
    if (is_number(one))
        return isinf(one->valuedouble) ||
               (is_number(other) &&
                fabs(one->valuedouble - other->valuedouble) <= fabs(one->valuedouble) * 1e-14);
    if (one->type != other->type)
        return false;
    const cJSON *left = one->child, *right = other->child;
    for (; left && right; left = left->next, right = right->next)
        if ((cJSON_IsObject(one) && !text_is(left->string, right->string)) || !same(left, right))
            return false;
    return !left && !right &&
           (!cJSON_IsString(one) || text_is(one->valuestring, other->valuestring));
}

static void check_round_trip(const cJSON *document)
{
    struct buf yaml = { 0 };
    struct error err;
    cJSON *again;
    document_write_yaml(&yaml, document);
    REQUIRE(!strpbrk(yaml.data, "\x1b\r\a\b"));
    if (document_parse("again", yaml.data, yaml.len, &again, &err)) {
        REQUIRE(same(document, again->child));
        cJSON_Delete(again);
    } else {
        /* Strings from JSON and !!binary may hold any bytes, such as half a surrogate pair. */
        REQUIRE(strstr(err.message, "invalid Unicode character"));
    }
    buf_free(&yaml);
}

static void check_packed(const char *text, size_t len, const cJSON *documents)
{
    cJSON *packed;
    REQUIRE(document_parse_packed("input", text, len, &packed, &(struct error){ 0 }));
    char *one = json_print(documents), *other = json_print(packed);
    REQUIRE(text_is(one, other));
    free(one);
    free(other);
    cJSON_Delete(packed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cJSON *documents;
    struct error err;
    if (!document_parse("input", (const char *)data, size, &documents, &err)) {
        REQUIRE(text_starts(err.message, "input:"));
        return 0;
    }
    JSON_EACH (document, documents)
        check_round_trip(document);
    check_packed((const char *)data, size, documents);
    cJSON_Delete(documents);
    return 0;
}
