#include "tui/widgets/abridge.h"

#include <string.h>

#include "core/base/text.h"

enum { SHORT_HASH = 8, LONG_HASH = 20 };

struct image_parts {
    const char *path, *name, *tag, *digest; /* "" if absent. The path ends with its slash */
};

static const char *cut_hashes(struct arena *arena, const char *text)
{
    struct buf out = { 0 };
    while (*text) {
        size_t run = strspn(text, "0123456789abcdef");
        buf_add(&out, text, run >= LONG_HASH ? SHORT_HASH : MAX(run, 1));
        text += MAX(run, 1);
    }
    return arena_adopt(arena, &out);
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
    return cut_hashes(arena, arena_printf(arena, "%s%s", parts->tag, digest));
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
