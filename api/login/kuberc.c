#include "api/login/kuberc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "api/login/kubeconfig_files.h"
#include "api/sys/file.h"
#include "api/sys/program.h"
#include "core/base/text.h"
#include "core/json/document.h"

#define POLICY "credentialPluginPolicy"
#define ALLOWLIST "credentialPluginAllowlist"
#define GROUP "kubectl.config.k8s.io"

/* kubectl takes the first that it knows. One that lacks its kind is still meant to be obeyed. */
static const cJSON *choose_document(const cJSON *documents)
{
    JSON_EACH (document, documents) {
        const char *version = json_string(document, "apiVersion");
        if (text_is(json_string(document, "kind"), "Preference") &&
            (text_is(version, GROUP "/v1beta1") || text_is(version, GROUP "/v1alpha1")))
            return document;
    }
    return json_first(documents);
}

/* kubectl 1.35 calls it `name`. */
static const char *entry_command(const cJSON *entry)
{
    return text_or(json_string(entry, "command"), text_or(json_string(entry, "name"), NULL));
}

/* What is wrong with the policy, or NULL. */
static const char *find_fault(const cJSON *policy, const cJSON *list)
{
    const char *word = policy ? cJSON_GetStringValue(policy) : "";
    if (text_is(word, "") || text_is(word, "AllowAll") || text_is(word, "DenyAll"))
        return list ? ALLOWLIST " needs " POLICY ": Allowlist" : NULL;
    if (!text_is(word, "Allowlist"))
        return POLICY " must be AllowAll, DenyAll or Allowlist";
    if (!cJSON_IsArray(list) || !list->child)
        return "the policy Allowlist needs a list of plugins in " ALLOWLIST;
    JSON_EACH (entry, list)
        if (!entry_command(entry))
            return "each entry of " ALLOWLIST " needs a command";
    return NULL;
}

/* Its folder is resolved. The program itself is not, since one program can act on its name. */
static const char *locate(const char *command, struct arena *arena)
{
    const char *program = program_find(command, arena);
    if (!program)
        return NULL;
    const char *name = strrchr(program, '/') + 1;
    char *folder = realpath(arena_strndup(arena, program, (size_t)(name - program)), NULL);
    const char *path = folder ? arena_printf(arena, "%s/%s", folder, name) : NULL;
    free(folder);
    return path;
}

static bool is_listed(const cJSON *list, const char *command, struct arena *arena)
{
    const char *path = locate(command, arena);
    JSON_EACH (entry, list)
        if (text_is(entry_command(entry), command) ||
            text_is(locate(entry_command(entry), arena), path))
            return true;
    return false;
}

static bool judge(const char *file, const cJSON *preferences, const char *command,
                  struct arena *arena, struct error *err)
{
    const cJSON *policy = json_get(preferences, POLICY), *list = json_get(preferences, ALLOWLIST);
    const char *fault = find_fault(policy, list);
    if (fault)
        return error_set(err, ERR_CONNECT, "%s:%d: %s", file, document_line(policy ? policy : list),
                         fault);
    if (text_is(cJSON_GetStringValue(policy), "DenyAll"))
        return error_set(err, ERR_CONNECT, "%s:%d: " POLICY " is DenyAll", file,
                         document_line(policy));
    return !list || is_listed(list, command, arena) ||
           error_set(err, ERR_CONNECT, "%s:%d: " ALLOWLIST " does not list it", file,
                     document_line(list));
}

static bool obey(const char *file, bool named, const char *command, struct arena *arena,
                 struct error *err)
{
    struct buf text = { 0 };
    cJSON *documents = NULL;
    bool ok = file_read(text_is(file, "-") ? "./-" : file, KUBECONFIG_MAX_BYTES, &text, err);
    if (ok && document_parse_lines(file, text.data, text.len, &documents, err))
        ok = judge(file, choose_document(documents), command, arena, err);
    else if (ok) /* kubectl passes over a broken file in the usual place, even one with a policy. */
        ok = !named && !text_contains(text.data, "credentialPlugin");
    cJSON_Delete(documents);
    buf_free(&text);
    return ok;
}

bool kuberc_allows(const char *flag, const char *command, struct error *err)
{
    const char *variable = text_or(getenv("KUBERC"), NULL), *home = text_or(getenv("HOME"), NULL);
    bool off = text_is(variable, "off") || text_is(getenv("KUBECTL_KUBERC"), "false");
    const char *named = text_or(flag, off ? NULL : variable);
    if (!named && (off || !home))
        return true;
    struct arena arena = { 0 };
    struct stat info;
    const char *file = named ? named : arena_printf(&arena, "%s/.kube/kuberc", home);
    bool absent = !named && lstat(file, &info) && (errno == ENOENT || errno == ENOTDIR);
    bool ok = absent || obey(file, named, command, &arena, err);
    arena_free(&arena);
    return ok ||
           error_set(err, ERR_CONNECT, "may not run, because of your kuberc: %s", err->message);
}
