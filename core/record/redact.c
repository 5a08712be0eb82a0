#include "core/record/redact.h"

#include <stdio.h>
#include <string.h>

#include "core/base/text.h"

#define SPACE " \t\r\n"

/* Shorter env values are ordinary words, such as "info" and "true". */
enum { SHORTEST_KNOWN = 6 };

static uint64_t rotate(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

static void sip_rounds(uint64_t v[4], int count)
{
    while (count--) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotate(v[1], 13) ^ v[0];
        v[3] = rotate(v[3], 16) ^ v[2];
        v[0] = rotate(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotate(v[1], 17) ^ v[2];
        v[3] = rotate(v[3], 21) ^ v[0];
        v[2] = rotate(v[2], 32);
    }
}

uint64_t redact_hash(const uint64_t key[2], const void *bytes, size_t len)
{
    uint64_t v[4] = { key[0] ^ 0x736f6d6570736575U, key[1] ^ 0x646f72616e646f6dU,
                      key[0] ^ 0x6c7967656e657261U, key[1] ^ 0x7465646279746573U };
    for (size_t at = 0; at <= len; at += 8) {
        uint64_t word = len - at < 8 ? (uint64_t)len << 56 : 0;
        for (size_t i = 0; i < 8 && at + i < len; i++)
            word |= (uint64_t)((const unsigned char *)bytes)[at + i] << (8 * i);
        v[3] ^= word;
        sip_rounds(v, 2);
        v[0] ^= word;
    }
    v[2] ^= 0xff;
    sip_rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

struct token {
    char text[24];
};

static struct token token_for(const struct redactor *redactor, const char *value, size_t len)
{
    struct token token;
    snprintf(token.text, sizeof token.text, "[redacted-%08x]",
             (unsigned)(redact_hash(redactor->key, value, len) & 0xffffffff));
    return token;
}

static bool sounds_secret(const char *name)
{
    static const char *const words[] = { "passw", "passphrase", "pwd",        "secret", "token",
                                         "key",   "auth",       "credential", "dsn" };
    for (size_t i = 0; i < COUNT(words); i++)
        if (text_contains(name, words[i]))
            return true;
    return false;
}

struct scrubber {
    const struct redactor *redactor;
    struct arena *arena;
    bool use_known;   /* off in templates, which must come out the same whenever they are seen */
    bool every_value; /* it is a command that sets env */
    bool next_secret; /* the word before announced one, as --password does */
};

static bool is_known(const struct scrubber *scrubber, const char *value, size_t len)
{
    return scrubber->use_known && len >= SHORTEST_KNOWN &&
           map_get(&scrubber->redactor->known, token_for(scrubber->redactor, value, len).text);
}

/* Finds the secret part of a word: sets *start and returns its length, or 0. */
static size_t secret_in(struct scrubber *scrubber, const char *word, size_t *start)
{
    size_t len = strlen(word), name = strcspn(word, "=");
    const char *scheme = strstr(word, "://"), *at = strrchr(word, '@');
    bool announced = scrubber->next_secret && *word != '-';
    scrubber->next_secret =
        text_is(word, "Bearer") || text_is(word, "Basic") ||
        ((*word == '-' || text_ends(word, ":")) && !word[name] && sounds_secret(word));
    *start = 0;
    if ((announced && !scrubber->next_secret) || is_known(scrubber, word, len))
        return len;
    if (word[name] &&
        (scrubber->every_value || is_known(scrubber, word + name + 1, len - name - 1) ||
         sounds_secret(arena_strndup(scrubber->arena, word, name)))) {
        *start = name + 1;
        return len - *start;
    }
    if (scheme && at && at > scheme) {
        *start = (size_t)(scheme + 3 - word);
        return (size_t)(at - word) - *start;
    }
    *start = strspn(word, "\"'([<");
    while (len > *start && strchr("\"')]>,.;:", word[len - 1]))
        len--;
    return is_known(scrubber, word + *start, len - *start) ? len - *start : 0;
}

static char *scrub(struct scrubber *scrubber, const char *text)
{
    struct buf out = { 0 };
    scrubber->every_value = strstr(text, "set env") || strstr(text, "--env");
    while (*text) {
        size_t gap = strspn(text, SPACE), len = strcspn(text + gap, SPACE), start = 0;
        const char *word = arena_strndup(scrubber->arena, text + gap, len);
        size_t secret = len ? secret_in(scrubber, word, &start) : 0;
        buf_add(&out, text, gap + start);
        if (secret)
            buf_puts(&out, token_for(scrubber->redactor, word + start, secret).text);
        buf_puts(&out, word + start + secret);
        text += gap + len;
    }
    return arena_adopt(scrubber->arena, &out);
}

static void hide(struct redactor *redactor, struct arena *arena, cJSON *value)
{
    if (!cJSON_IsString(value) || !*value->valuestring)
        return;
    struct token token = token_for(redactor, value->valuestring, strlen(value->valuestring));
    if (!map_get(&redactor->known, token.text)) {
        char *kept = arena_strdup(&redactor->hashes, token.text);
        map_put(&redactor->known, kept, kept);
    }
    value->valuestring = arena_strdup(arena, token.text);
}

static void walk(struct redactor *redactor, struct arena *arena, cJSON *node, bool in_template)
{
    const char *key = node->string;
    struct scrubber scrubber = { redactor, arena, .use_known = !in_template };
    bool words = text_is(key, "args") || text_is(key, "command") || text_is(key, "annotations");
    if (text_is(key, "annotations"))
        json_detach(node, "kubectl.kubernetes.io/last-applied-configuration");
    JSON_EACH (child, node) {
        if (text_is(key, "env") || text_is(key, "httpHeaders"))
            hide(redactor, arena, json_member(child, "value"));
        if (!cJSON_IsString(child)) {
            walk(redactor, arena, child, in_template || text_is(child->string, "template"));
        } else if (in_template &&
                   (words || text_is(key, "options") || text_is(key, "volumeAttributes")) &&
                   sounds_secret(child->string)) {
            hide(redactor, arena, child);
        } else if (words || text_is(child->string, "message") || text_is(child->string, "line")) {
            scrubber.next_secret &= !child->string;
            child->valuestring = scrub(&scrubber, child->valuestring);
        }
    }
}

void redact_item(struct redactor *redactor, struct arena *arena, cJSON *item)
{
    /* The template first, so that its env values are known when the rest is read. */
    cJSON *spec = json_detach(item, "spec");
    if (spec)
        walk(redactor, arena, spec, false);
    walk(redactor, arena, item, false);
    if (spec)
        cJSON_AddItemToArray(item, spec); /* keeps its key, and allocates nothing */
}

const char *redact_text(const struct redactor *redactor, struct arena *arena, const char *text)
{
    return text ? scrub(&(struct scrubber){ redactor, arena, .use_known = true }, text) : NULL;
}

void redactor_free(struct redactor *redactor)
{
    map_free(&redactor->known);
    arena_free(&redactor->hashes);
}
