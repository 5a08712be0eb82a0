/* What an unquoted scalar means, by the rules of the YAML 1.1 library that kubectl uses. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/json/yaml_read.h"

#define DIGITS "0123456789"

enum { LONGEST_NUMBER = 400 };

static bool among(const char *text, const char *words)
{
    size_t len = strlen(text);
    for (const char *word = words; *word; word += strcspn(word, " ") + 1)
        if (!strncmp(word, text, len) && word[len] == ' ' && !strchr(text, ' '))
            return true;
    return false;
}

/* Through JSON, which keeps large integers whole and does not depend on the locale. */
static cJSON *number_from(struct buf *json)
{
    cJSON *number = json_parse(json->data, json->len);
    buf_free(json);
    return number;
}

static cJSON *read_integer(const char *sign, const char *text)
{
    int base = text[0] == '0' ? 8 : 10;
    if (text[0] == '0' && text[1] && strchr("xXoObB", text[1])) {
        base = strchr("xX", text[1]) ? 16 : strchr("oO", text[1]) ? 8 : 2;
        text += 2;
    }
    if (!*text || text[strspn(text, DIGITS "abcdefABCDEF")])
        return NULL;
    char *end;
    errno = 0;
    unsigned long long value = strtoull(text, &end, base);
    if (*end || errno)
        return NULL;
    struct buf json = { 0 };
    buf_printf(&json, "%s%llu", sign, value);
    return number_from(&json);
}

static cJSON *read_decimal(const char *sign, const char *text)
{
    int whole = (int)strspn(text, DIGITS);
    const char *fraction = text + whole + (text[whole] == '.');
    int places = (int)strspn(fraction, DIGITS);
    const char *exponent = fraction + places;
    if (!whole && !places)
        return NULL;
    if (*exponent) {
        const char *power = exponent + 1 + (exponent[1] == '+' || exponent[1] == '-');
        if (!strchr("eE", *exponent) || !*power || power[strspn(power, DIGITS)])
            return NULL;
    }
    for (; whole && *text == '0'; whole--)
        text++;
    struct buf json = { 0 };
    buf_printf(&json, "%s%s%.*s%s%.*s%s", sign, whole ? "" : "0", whole, text, places ? "." : "",
               places, fraction, exponent);
    cJSON *number = number_from(&json);
    /* What overflows a double, as the commit 12e4567 would, is text. */
    if (number && number->valuedouble - number->valuedouble != 0) {
        cJSON_Delete(number);
        return NULL;
    }
    return number;
}

static cJSON *read_number(const char *text)
{
    char bare[LONGEST_NUMBER + 1] = "";
    size_t len = 0;
    for (const char *at = text + (*text == '+' || *text == '-'); *at; at++) {
        if (len == LONGEST_NUMBER)
            return NULL;
        if (*at != '_')
            bare[len++] = *at;
    }
    const char *sign = *text == '-' ? "-" : "";
    cJSON *integer = read_integer(sign, bare);
    return integer ? integer : read_decimal(sign, bare);
}

cJSON *yaml_resolve(const char *text)
{
    if (!*text)
        return cJSON_CreateNull();
    if (strchr(DIGITS "+-.", *text))
        return read_number(text);
    if (!strchr("~nNyYtTfFoO", *text) || strnlen(text, 6) == 6)
        return NULL;
    if (among(text, "~ null Null NULL "))
        return cJSON_CreateNull();
    if (among(text, "true True TRUE yes Yes YES y Y on On ON "))
        return cJSON_CreateTrue();
    if (among(text, "false False FALSE no No NO n N off Off OFF "))
        return cJSON_CreateFalse();
    return NULL;
}
