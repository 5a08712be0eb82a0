#include "core/kube/selector.h"

#include <string.h>

#include "core/base/text.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

enum test { TEST_EXISTS, TEST_IN, TEST_ABOVE, TEST_BELOW };

struct requirement {
    const char *key;
    const char **values;
    size_t value_count;
    int64_t bound;
    enum test test;
    bool negated;
};

struct selector {
    struct requirement *requirements;
    size_t count;
};

struct parser {
    struct arena *arena;
    const char *at;
};

static bool accept(struct parser *parser, const char *token)
{
    parser->at += strspn(parser->at, " \t");
    if (!text_starts(parser->at, token))
        return false;
    parser->at += strlen(token);
    return true;
}

static const char *word(struct parser *parser, const char *characters)
{
    accept(parser, "");
    size_t len = strspn(parser->at, characters);
    parser->at += len;
    return arena_strndup(parser->arena, parser->at - len, len);
}

static void add_value(struct parser *parser, struct requirement *out)
{
    const char *value = word(parser, WORD_CHARACTERS);
    out->test = TEST_IN;
    *ARENA_PUSH(parser->arena, out->values, out->value_count) = value;
}

/* These return what was expected where the parser stopped, or NULL. */
static const char *parse_set(struct parser *parser, struct requirement *out)
{
    if (!accept(parser, "("))
        return "\"(\"";
    do
        add_value(parser, out);
    while (accept(parser, ","));
    return accept(parser, ")") ? NULL : "\")\"";
}

static const char *parse_requirement(struct parser *parser, struct requirement *out)
{
    out->negated = accept(parser, "!");
    out->key = word(parser, WORD_CHARACTERS "/");
    if (!*out->key)
        return "a label";
    if (out->negated)
        return NULL;
    out->negated = accept(parser, "!=");
    if (out->negated || accept(parser, "==") || accept(parser, "=")) {
        add_value(parser, out);
        return NULL;
    }
    out->negated = accept(parser, "notin");
    if (out->negated || accept(parser, "in"))
        return parse_set(parser, out);
    out->test = accept(parser, ">") ? TEST_ABOVE : accept(parser, "<") ? TEST_BELOW : TEST_EXISTS;
    if (out->test != TEST_EXISTS &&
        !text_to_int(word(parser, "0123456789"), 0, INT64_MAX, &out->bound))
        return "a number";
    return NULL;
}

const struct selector *selector_parse(struct arena *arena, const char *text, struct error *err)
{
    struct selector *selector = arena_array(arena, 1, sizeof *selector);
    struct parser parser = { arena, text + strspn(text, " \t") };
    const char *expected = NULL;
    if (!*parser.at)
        return selector;
    do
        expected =
            parse_requirement(&parser, ARENA_PUSH(arena, selector->requirements, selector->count));
    while (!expected && accept(&parser, ","));
    if (!expected && !*parser.at)
        return selector;
    error_set(err, ERR_USAGE, "\"%s\" is not a label selector: expected %s at character %d", text,
              text_or(expected, "an operator, a comma or the end"), (int)(parser.at - text) + 1);
    return NULL;
}

static bool passes(const struct requirement *requirement, const char *value)
{
    int64_t number;
    switch (requirement->test) {
    case TEST_EXISTS:
        return value;
    case TEST_IN:
        for (size_t i = 0; i < requirement->value_count; i++)
            if (text_is(value, requirement->values[i]))
                return true;
        return false;
    default:
        return text_to_int(value, -INT64_MAX, INT64_MAX, &number) &&
               (requirement->test == TEST_ABOVE ? number > requirement->bound
                                                : number < requirement->bound);
    }
}

bool selector_matches(const struct selector *selector, const cJSON *labels)
{
    for (size_t i = 0; i < selector->count; i++) {
        const struct requirement *requirement = &selector->requirements[i];
        const char *value = cJSON_GetStringValue(json_member(labels, requirement->key));
        if (passes(requirement, value) == requirement->negated)
            return false;
    }
    return true;
}

static void put_expression(struct buf *out, const cJSON *expression)
{
    const char *test = json_string(expression, "operator");
    buf_separate(out, ",");
    buf_printf(out, "%s%s", text_is(test, "DoesNotExist") ? "!" : "",
               text_or(json_string(expression, "key"), ""));
    if (!text_is(test, "In") && !text_is(test, "NotIn"))
        return;
    buf_puts(out, text_is(test, "In") ? " in (" : " notin (");
    JSON_EACH (value, json_get(expression, "values"))
        buf_printf(out, "%s%s", text_or(value->valuestring, ""), value->next ? "," : "");
    buf_putc(out, ')');
}

const char *selector_text(struct arena *arena, const cJSON *spec)
{
    struct buf out = { 0 };
    const cJSON *labels = json_member(spec, "matchLabels");
    JSON_EACH (label, cJSON_IsObject(labels) ? labels : spec) {
        if (label->string && cJSON_IsString(label)) {
            buf_separate(&out, ",");
            buf_printf(&out, "%s=%s", label->string, label->valuestring);
        }
    }
    JSON_EACH (expression, json_member(spec, "matchExpressions"))
        put_expression(&out, expression);
    return arena_adopt(arena, &out);
}
