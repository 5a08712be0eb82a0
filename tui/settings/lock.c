#include "tui/settings/lock.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/json/document.h"

static const cJSON *find_lock(const cJSON *member)
{
    if (text_is(member->string, "read-only"))
        return cJSON_IsTrue(member) ? member : NULL;
    const cJSON *lock = NULL;
    JSON_EACH (child, member)
        lock = lock ? lock : find_lock(child);
    return lock;
}

/* A later member of the same mapping that takes this one's place. */
static const cJSON *find_rival(const cJSON *member)
{
    const cJSON *rival = NULL;
    for (const cJSON *later = member->next; later; later = later->next)
        if (text_is(later->string, member->string) || (!rival && text_is(later->string, "<<")))
            rival = later;
    return rival;
}

/* `outer` is the innermost member round `written` that has a rival, or NULL. */
static bool check_kept(const char *name, const cJSON *written, const cJSON *read,
                       const cJSON *outer, struct error *err)
{
    JSON_EACH (member, written) {
        const cJSON *lock = find_lock(member);
        bool merged = !member->string || text_is(member->string, "<<");
        /* A key beside a merge is meant to override it. A repeat further out is not. */
        if (merged && outer && !check_kept(name, member, read, outer, err))
            return false;
        if (merged || !lock)
            continue;
        const cJSON *kept = json_member(read, member->string);
        const cJSON *hidden = find_rival(member) ? member : outer;
        if (lock != member && (kept || hidden)) {
            if (!check_kept(name, member, kept, hidden, err))
                return false;
        } else if (!cJSON_IsTrue(kept) && hidden) {
            return error_set(err, ERR_USAGE,
                             "%s:%d: this read-only would be lost, because line %d sets \"%s\" "
                             "again. Join the two",
                             name, document_line(lock), document_line(find_rival(hidden)),
                             hidden->string);
        } else if (!cJSON_IsTrue(kept)) {
            return error_set(err, ERR_USAGE,
                             "%s:%d: YAML does not read %s as text. Put it in quotes", name,
                             document_line(member), member->string);
        }
    }
    return true;
}

static char *plain_pattern(const char *pattern)
{
    static const struct {
        uint32_t first, last;
        const char *plain;
    } changes[] = {
        { '"', '"', "" },        { '\'', '\'', "" },      { '`', '`', "" },
        { 0xa0, 0xa0, " " },     { 0xab, 0xab, "" },      { 0xad, 0xad, "" },
        { 0xb4, 0xb4, "" },      { 0xbb, 0xbb, "" },      { 0x2000, 0x200a, " " },
        { 0x200b, 0x200f, "" },  { 0x2010, 0x2015, "-" }, { 0x2018, 0x201f, "" },
        { 0x202f, 0x202f, " " }, { 0x2032, 0x203a, "" },  { 0x2060, 0x2064, "" },
        { 0x2212, 0x2212, "-" }, { 0x2217, 0x2217, "*" }, { 0x3000, 0x3000, " " },
        { 0x300c, 0x300f, "" },  { 0xfe00, 0xfe0f, "" },  { 0xfeff, 0xfeff, "" },
        { 0xff02, 0xff02, "" },  { 0xff07, 0xff07, "" },  { 0xff0a, 0xff0a, "*" },
        { 0xff0d, 0xff0d, "-" },
    };
    struct buf out = { 0 };
    for (uint32_t character; (character = text_next(&pattern));) {
        const char *plain = NULL;
        for (size_t i = 0; i < COUNT(changes); i++)
            if (character >= changes[i].first && character <= changes[i].last)
                plain = changes[i].plain;
        if (plain)
            buf_puts(&out, plain);
        else
            text_put_utf8(&out, character);
    }
    buf_consume(&out, strspn(buf_text(&out), " "));
    while (text_ends(buf_text(&out), " "))
        buf_truncate(&out, out.len - 1);
    return buf_take(&out);
}

/* Nothing at all, a regular expression, or a shell's braces. */
static bool is_no_glob(const char *pattern)
{
    return !*pattern || *pattern == '^' || text_starts(pattern, ".*") || text_ends(pattern, "$") ||
           !fnmatch("*[({]*[|,]*[)}]*", pattern, 0);
}

bool lock_check(const char *name, const cJSON *written, const cJSON *read, struct error *err)
{
    if (!check_kept(name, written, read, NULL, err))
        return false;
    JSON_EACH (entry, json_member(read, "contexts")) {
        char *plain = plain_pattern(entry->string);
        bool useless = json_true(entry, "read-only") && is_no_glob(plain);
        free(plain);
        if (useless)
            return error_set(err, ERR_USAGE,
                             "%s:%d: \"%s\" is not one name or one shell pattern, such as "
                             "\"*prod*\". Give each name its own entry",
                             name, document_line(json_member(entry, "read-only")), entry->string);
    }
    return true;
}

bool lock_meant_for(const char *pattern, const char *context, bool exact)
{
    /* Some real names have these separators, so they cannot be refused. */
    char *names = xstrdup(pattern), *rest = NULL;
    bool meant = false;
    for (char *name = strtok_r(names, "|,", &rest); name; name = strtok_r(NULL, "|,", &rest)) {
        char *plain = plain_pattern(name);
        meant |= exact ? text_is(plain, context) : !fnmatch(plain, context, 0);
        free(plain);
    }
    free(names);
    return meant;
}
