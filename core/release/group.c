#include "core/release/group.h"

#include "core/base/text.h"

struct group group_of_release(struct arena *arena, const char *namespace, const char *release)
{
    return (struct group){ arena_printf(arena, "release/%s", release), namespace,
                           .release = release };
}

struct group group_copy(struct arena *arena, const struct group *group)
{
    const char **uids = arena_array(arena, group->uid_count, sizeof *uids);
    for (size_t i = 0; i < group->uid_count; i++)
        uids[i] = arena_strdup(arena, group->uids[i]);
    return (struct group){ arena_strdup(arena, group->label),
                           arena_strdup(arena, group->namespace),
                           arena_strdup(arena, group->release),
                           group->selector,
                           uids,
                           group->uid_count };
}

bool group_has(const struct group *group, const struct store *store, const struct object *object,
               struct arena *arena)
{
    for (size_t i = 0; i < group->uid_count; i++)
        if (text_is(group->uids[i], object->uid))
            return true;
    struct target release = { .name = group->release, .release = true };
    struct scope scope = { group->namespace, group->selector, &release, group->release != NULL };
    return !group->uid_count && kind_is_workload(store, object) &&
           scope_includes(&scope, store, object, arena);
}
