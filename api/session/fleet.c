#include "api/session/fleet.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "api/login/kubeconfig_files.h"
#include "api/session/session_parts.h"
#include "core/base/text.h"

/* Of an error's message. */
enum { LONGEST_LIST = 700 };

struct matching {
    struct arena *arena;
    char **known;
    size_t known_count;
    bool *taken;
    const char **names;
    size_t count;
};

static bool no_match(const struct matching *matching, const char *word, struct error *err)
{
    struct buf list = { 0 };
    size_t told = 0;
    while (told < matching->known_count &&
           list.len + strlen(matching->known[told]) < LONGEST_LIST) {
        buf_separate(&list, ", ");
        buf_puts(&list, matching->known[told++]);
    }
    if (told < matching->known_count)
        buf_printf(&list, " and %zu more", matching->known_count - told);
    return error_set(err, ERR_USAGE, "no context matches \"%.200s\". %s%s", word,
                     matching->known_count ? "The contexts are: " : "The kubeconfig has none",
                     arena_adopt(matching->arena, &list));
}

/* A context's exact name is never taken for a pattern. */
static bool match_word(struct matching *matching, const char *word, struct error *err)
{
    bool exact = false, any = false;
    for (size_t i = 0; i < matching->known_count; i++)
        exact |= text_is(matching->known[i], word);
    for (size_t i = 0; i < matching->known_count; i++) {
        const char *name = matching->known[i];
        if (exact ? !text_is(name, word) : fnmatch(word, name, 0))
            continue;
        if (!matching->taken[i])
            *ARENA_PUSH(matching->arena, matching->names, matching->count) =
                arena_strdup(matching->arena, name);
        any = matching->taken[i] = true;
    }
    return any || no_match(matching, word, err);
}

static bool match_list(struct matching *matching, const char *list, struct error *err)
{
    do {
        list += strspn(list, " ");
        size_t len = strcspn(list, ",");
        if (!len)
            return error_set(err, ERR_USAGE,
                             "--contexts has an empty name. Give a list such as staging,prod-*");
        if (!match_word(matching, arena_strndup(matching->arena, list, len), err))
            return false;
        list += len;
    } while (*list++);
    return true;
}

bool fleet_match(const struct connect_flags *flags, const char *const *lists, size_t list_count,
                 struct arena *arena, const char ***names, size_t *count, struct error *err)
{
    struct matching matching = { .arena = arena };
    if (!kubeconfig_contexts(flags, &matching.known, &matching.known_count, err))
        return false;
    matching.taken = arena_array(arena, matching.known_count, sizeof *matching.taken);
    bool ok = true;
    for (size_t i = 0; ok && i < list_count; i++)
        ok = match_list(&matching, lists[i], err);
    for (size_t i = 0; i < matching.known_count; i++)
        free(matching.known[i]);
    free(matching.known);
    *names = matching.names;
    *count = matching.count;
    return ok;
}

bool fleet_open_one(struct fleet *fleet, struct error *err)
{
    fleet->count = session_open(fleet->loop, fleet->config, fleet->sessions, err);
    return fleet->count;
}

struct session *fleet_find(const struct fleet *fleet, const char *context)
{
    for (size_t i = 0; i < fleet->count; i++)
        if (text_is(session_context(fleet->sessions[i]), context))
            return fleet->sessions[i];
    return NULL;
}

static void replace_sessions(struct fleet *fleet, const struct kubeconfig *kubeconfig,
                             const char *const *names, size_t count)
{
    struct fleet before = *fleet;
    for (size_t i = 0; i < count; i++) {
        struct session *kept = fleet_find(&before, names[i]);
        fleet->sessions[i] =
            kept ? kept : session_open_context(fleet->loop, fleet->config, kubeconfig, names[i]);
        session_listen(fleet->sessions[i], &fleet->listener);
    }
    fleet->count = count;
    for (size_t i = 0; i < before.count; i++)
        if (!fleet_find(fleet, session_context(before.sessions[i])))
            session_close(before.sessions[i]);
}

static bool may_switch(const struct fleet *fleet, struct error *err)
{
    for (size_t i = 0; i < fleet->count; i++)
        if (!session_may_switch(fleet->sessions[i], err))
            return false;
    return true;
}

bool fleet_switch_namespace(struct fleet *fleet, const char *namespace, struct error *err)
{
    bool ok = may_switch(fleet, err);
    for (size_t i = 0; ok && i < fleet->count; i++)
        ok = session_switch_namespace(fleet->sessions[i], namespace, err);
    return ok;
}

bool fleet_set(struct fleet *fleet, const char *const *names, size_t count, struct error *err)
{
    if (count > FLEET_MOST)
        return error_set(err, ERR_USAGE, "that is %zu contexts, and rolltop follows at most %d",
                         count, FLEET_MOST);
    if (!may_switch(fleet, err))
        return false;
    struct kubeconfig kubeconfig = { 0 };
    bool ok = kubeconfig_load(&kubeconfig, fleet->config->connect.kubeconfig, err);
    if (ok)
        replace_sessions(fleet, &kubeconfig, names, count);
    kubeconfig_free(&kubeconfig);
    return ok;
}

void fleet_listen(struct fleet *fleet, const struct session_listener *listener)
{
    fleet->listener = *listener;
    for (size_t i = 0; i < fleet->count; i++)
        session_listen(fleet->sessions[i], listener);
}

void fleet_close(struct fleet *fleet)
{
    while (fleet->count)
        session_close(fleet->sessions[--fleet->count]);
}
