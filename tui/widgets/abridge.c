#include "tui/widgets/abridge.h"

#include <stdio.h>
#include <string.h>

#include "core/base/text.h"

enum { SHORT_HASH = 8, LONG_HASH = 20, LONGEST_NAME = 253, LEAST_NAME = 6 };

struct image_parts {
    const char *path, *name, *tag, *digest; /* "" if absent. The path ends with its slash */
};

static const char *cut_hashes(struct arena *arena, const char *text, const char *mark)
{
    struct buf out = { 0 };
    while (*text) {
        size_t run = MAX(strspn(text, "0123456789abcdef"), 1);
        buf_add(&out, text, run >= LONG_HASH ? SHORT_HASH : run);
        buf_puts(&out, run >= LONG_HASH ? mark : "");
        text += run;
    }
    return arena_adopt(arena, &out);
}

const char *abridge_hashes(struct arena *arena, const char *text)
{
    return cut_hashes(arena, text, "…");
}

static struct image_parts split_image(struct arena *arena, const char *image)
{
    const char *digest = image + strcspn(image, "@"), *name = digest;
    while (name > image && name[-1] != '/')
        name--;
    const char *tag = name + strcspn(name, ":@");
    return (struct image_parts){ arena_strndup(arena, image, (size_t)(name - image)),
                                 arena_strndup(arena, name, (size_t)(tag - name)),
                                 arena_strndup(arena, tag, (size_t)(digest - tag)), digest };
}

/* ":2.4.1", or the digest where the tag is absent or does not tell enough. */
static const char *version(struct arena *arena, const struct image_parts *parts, bool with_digest)
{
    const char *digest = with_digest || !*parts->tag ? parts->digest : "";
    if (text_starts(digest, "@sha256:"))
        digest = arena_printf(arena, "@%s", digest + strlen("@sha256:"));
    return cut_hashes(arena, arena_printf(arena, "%s%s", parts->tag, digest), "");
}

const char *abridge_image(struct arena *arena, const char *image)
{
    struct image_parts parts = split_image(arena, image);
    return arena_printf(arena, "%s%s", parts.name, version(arena, &parts, false));
}

void abridge_images(struct arena *arena, const char **before, const char **after)
{
    struct image_parts old = split_image(arena, *before), new = split_image(arena, *after);
    bool moved = !text_is(old.path, new.path), renamed = moved || !text_is(old.name, new.name);
    bool same_tag = text_is(old.tag, new.tag) && !text_is(old.digest, new.digest);
    const char *from = version(arena, &old, same_tag), *to = version(arena, &new, same_tag);
    if (text_is(from, to) && !(text_is(old.tag, new.tag) && text_is(old.digest, new.digest))) {
        from = arena_printf(arena, "%s%s", old.tag, old.digest);
        to = arena_printf(arena, "%s%s", new.tag, new.digest);
    }
    *before = arena_printf(arena, "%s%s%s", moved ? old.path : "", old.name, from);
    *after = renamed || !*to ? arena_printf(arena, "%s%s%s", moved ? new.path : "", new.name, to)
                             : to + (*to == ':');
}

const char *abridge_context(struct arena *arena, const char *context)
{
    char region[32], account[13];
    int name = 0;
    int found =
        sscanf(context, "arn:%*[a-z-]:eks:%31[^:]:%12[0-9]:cluster/%n", region, account, &name);
    /* Clusters of one name in one region are common, in different accounts. */
    return found == 2 && name && strlen(account) == 12
               ? arena_printf(arena, "%s:…%s/%s", region, account + 8, context + name)
               : context;
}

/* Which characters of a name stay. Each run of the others becomes one ellipsis. */
struct cut {
    const char *text;
    bool *kept;
    int len, width;
};

static int width_with(const struct cut *cut, int from, int to)
{
    int width = 0;
    bool in_gap = false;
    for (int i = 0; i < cut->len; i++) {
        bool shown = cut->kept[i] || (i >= from && i < to);
        width += shown || !in_gap;
        in_gap = !shown;
    }
    return width;
}

static bool keep(struct cut *cut, int from, int to)
{
    if (width_with(cut, from, to) > cut->width)
        return false;
    for (int i = from; i < to; i++)
        cut->kept[i] = true;
    return true;
}

static bool is_joint(const struct cut *cut, int at)
{
    return at <= 0 || at >= cut->len || strchr("-_.", cut->text[at]);
}

/* A word begins with the dash before it. */
static bool keep_word(struct cut *cut, int at)
{
    int from = at, to = at + 1;
    while (!is_joint(cut, from))
        from--;
    while (!is_joint(cut, to))
        to++;
    return keep(cut, from, to);
}

static const char *after_lead(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

/* Where it first differs from each of the others; at its last character if it begins one. */
static const bool *telling_places(struct arena *arena, const struct cut *cut,
                                  const char *const *others, size_t count)
{
    bool *telling = arena_array(arena, (size_t)cut->len, sizeof *telling);
    for (size_t i = 0; i < count; i++) {
        const char *other = after_lead(others[i]);
        int at = 0;
        while (at < cut->len && other[at] == cut->text[at])
            at++;
        if (at < cut->len || other[at])
            telling[MIN(at, cut->len - 1)] = true;
    }
    return telling;
}

const char *abridge_name(struct arena *arena, const char *name, int width,
                         const char *const *others, size_t other_count)
{
    const char *text = after_lead(name);
    int len = (int)strlen(text), over = text_width(name) - width;
    /* Kubernetes' names are short and ASCII. Anything else is left to be cut at its end. */
    if (over <= 0 || len > LONGEST_NAME || text_width(text) != len || len - over < LEAST_NAME)
        return name;
    struct cut cut = { text, arena_array(arena, (size_t)len, sizeof(bool)), len, len - over };
    const bool *telling = telling_places(arena, &cut, others, other_count);
    for (int at = len; at--;)
        if (telling[at])
            keep(&cut, at, at + 1);
    keep(&cut, 0, LEAST_NAME / 2);
    for (int at = len; at--;)
        if (telling[at] && !keep_word(&cut, at))
            for (int to = at + 2; !is_joint(&cut, to - 1) && keep(&cut, at, to);)
                to++;
    keep_word(&cut, 0);
    keep_word(&cut, len - 1);
    for (int to = 1; to <= len && keep(&cut, 0, to);)
        to++;

    struct buf out = { 0 };
    buf_add(&out, name, (size_t)(text - name));
    for (int i = 0; i < len; i++) {
        if (cut.kept[i])
            buf_putc(&out, text[i]);
        else if (!i || cut.kept[i - 1])
            buf_puts(&out, "…");
    }
    return arena_adopt(arena, &out);
}
