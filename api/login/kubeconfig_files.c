#include "api/login/kubeconfig_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/sys/file.h"
#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/json/document.h"

enum shape { TEXT, FLAG, MAPPING, LIST };

/* A key of "*" stands for every element of a list or a mapping. A table ends with { 0 }. */
struct field {
    const char *key;
    enum shape shape;
    const struct field *inside;
};

// clang-format off
#define FIELDS(...) (const struct field[]){ __VA_ARGS__, { 0 } }
#define TEXT_FIELD(key) { key, TEXT, NULL }
#define EACH(...) FIELDS({ "*", MAPPING, FIELDS(TEXT_FIELD("name"), __VA_ARGS__) })

static const struct field texts[] = { TEXT_FIELD("*"), { 0 } };

static const struct field cluster_fields[] = {
    TEXT_FIELD("server"), TEXT_FIELD("tls-server-name"), TEXT_FIELD("proxy-url"),
    TEXT_FIELD("certificate-authority"), TEXT_FIELD("certificate-authority-data"),
    { "insecure-skip-tls-verify", FLAG, NULL },
    { "disable-compression", FLAG, NULL },
    { "extensions", LIST, NULL },
    { 0 },
};

static const struct field exec_fields[] = {
    TEXT_FIELD("command"), TEXT_FIELD("apiVersion"),
    TEXT_FIELD("installHint"), TEXT_FIELD("interactiveMode"),
    { "args", LIST, texts },
    { "env", LIST, EACH(TEXT_FIELD("value")) },
    { "provideClusterInfo", FLAG, NULL },
    { 0 },
};

static const struct field user_fields[] = {
    TEXT_FIELD("token"), TEXT_FIELD("tokenFile"), TEXT_FIELD("username"), TEXT_FIELD("password"),
    TEXT_FIELD("client-certificate"), TEXT_FIELD("client-certificate-data"),
    TEXT_FIELD("client-key"), TEXT_FIELD("client-key-data"),
    TEXT_FIELD("as"), TEXT_FIELD("as-uid"),
    { "as-groups", LIST, texts },
    { "as-user-extra", MAPPING, FIELDS({ "*", LIST, texts }) },
    { "auth-provider", MAPPING, FIELDS(TEXT_FIELD("name"), { "config", MAPPING, texts }) },
    { "exec", MAPPING, exec_fields },
    { 0 },
};

static const struct field context_fields[] = {
    TEXT_FIELD("cluster"), TEXT_FIELD("user"), TEXT_FIELD("namespace"), { 0 },
};

static const struct field whole_file = { "a kubeconfig", MAPPING, FIELDS(
    TEXT_FIELD("kind"), TEXT_FIELD("current-context"),
    { "clusters", LIST, EACH({ "cluster", MAPPING, cluster_fields }) },
    { "users", LIST, EACH({ "user", MAPPING, user_fields }) },
    { "contexts", LIST, EACH({ "context", MAPPING, context_fields }) }
) };
// clang-format on

static bool check_shape(const char *file, const cJSON *node, const struct field *field,
                        const char *parent, struct error *err)
{
    static const struct {
        int types;
        const char *words;
    } shapes[] = {
        [TEXT] = { cJSON_String, "text" },
        [FLAG] = { cJSON_True | cJSON_False, "true or false, without quotes" },
        [MAPPING] = { cJSON_Object, "a mapping" },
        [LIST] = { cJSON_Array, "a list" },
    };
    bool element = text_is(field->key, "*");
    const char *name = element ? parent : field->key;
    if (!(node->type & (shapes[field->shape].types | cJSON_NULL))) {
        bool quotable = field->shape == TEXT && !(node->type & (cJSON_Object | cJSON_Array));
        return error_set(err, ERR_CONNECT, "%s:%d: %s%s must be %s%s", file, document_line(node),
                         element ? "each entry of " : "", name, shapes[field->shape].words,
                         quotable ? "; put it in quotes" : "");
    }
    for (const struct field *inner = field->inside; inner && inner->key; inner++)
        JSON_EACH (item, node)
            if ((text_is(inner->key, "*") || text_is(inner->key, item->string)) &&
                !check_shape(file, item, inner, name, err))
                return false;
    return true;
}

static bool add_entries(struct kubeconfig *config, struct map *entries, const char *file,
                        const cJSON *list, const char *what, struct error *err)
{
    struct map here = { 0 };
    bool ok = true;
    JSON_EACH (item, list) {
        struct kubeconfig_entry *entry = arena_take(&config->arena, sizeof *entry);
        *entry = (struct kubeconfig_entry){ text_or(json_string(item, "name"), ""), file,
                                            document_line(item), json_member(item, what) };
        const struct kubeconfig_entry *twin = map_get(&here, entry->name);
        if (twin) {
            ok = error_set(err, ERR_CONNECT, "%s:%d: the %s \"%s\" is already defined on line %d",
                           file, entry->line, what, entry->name, twin->line);
            break;
        }
        map_put(&here, entry->name, entry);
        if (!map_get(entries, entry->name))
            map_put(entries, entry->name, entry);
    }
    map_free(&here);
    return ok;
}

bool kubeconfig_add(struct kubeconfig *config, const char *file, const char *bytes, size_t len,
                    struct error *err)
{
    cJSON *documents;
    config->file_count++;
    if (!document_parse_lines(file, bytes, len, &documents, err)) {
        err->code = ERR_CONNECT;
        return false;
    }
    if (!config->documents)
        config->documents = cJSON_CreateArray();
    cJSON_AddItemToArray(config->documents, documents);

    const cJSON *root = documents->child; /* kubectl ignores any later document */
    if (!root)
        return true;
    if (!check_shape(file, root, &whole_file, NULL, err))
        return false;
    const char *kind = text_or(json_string(root, "kind"), "Config");
    if (!text_is(kind, "Config"))
        return error_set(err, ERR_CONNECT, "%s:%d: not a kubeconfig: its kind is %s, not Config",
                         file, document_line(json_get(root, "kind")), kind);
    if (!config->current_context)
        config->current_context = text_or(json_string(root, "current-context"), NULL);
    file = arena_strdup(&config->arena, file);
    return add_entries(config, &config->clusters, file, json_get(root, "clusters"), "cluster",
                       err) &&
           add_entries(config, &config->users, file, json_get(root, "users"), "user", err) &&
           add_entries(config, &config->contexts, file, json_get(root, "contexts"), "context", err);
}

/* To file_read, "-" is standard input. Here it is a name like any other. */
static bool read_named(const char *path, size_t limit, struct buf *out, struct error *err)
{
    if (file_read(text_is(path, "-") ? "./-" : path, limit, out, err))
        return true;
    err->code = ERR_CONNECT;
    return false;
}

static bool add_file(struct kubeconfig *config, const char *path, struct error *err)
{
    struct buf bytes = { 0 };
    bool ok = read_named(path, KUBECONFIG_MAX_BYTES, &bytes, err)
                  ? kubeconfig_add(config, path, bytes.data, bytes.len, err)
                  : error_wrap(err, "cannot read the kubeconfig");
    buf_free(&bytes);
    return ok;
}

static bool add_if_present(struct kubeconfig *config, const char *path, struct error *err)
{
    return (access(path, F_OK) && (errno == ENOENT || errno == ENOTDIR)) ||
           add_file(config, path, err);
}

bool kubeconfig_load(struct kubeconfig *config, const char *path, struct error *err)
{
    const char *list = text_or(getenv("KUBECONFIG"), NULL), *home = text_or(getenv("HOME"), NULL);
    if (path && *path) {
        config->searched = arena_strdup(&config->arena, path);
        return add_file(config, path, err);
    }
    if (!list) {
        config->searched = arena_printf(&config->arena, "%s/.kube/config", home ? home : "~");
        return !home || add_if_present(config, config->searched, err);
    }
    config->searched = arena_strdup(&config->arena, list);
    while (*list) {
        size_t len = strcspn(list, ":");
        if (len && !add_if_present(config, arena_strndup(&config->arena, list, len), err))
            return false;
        list += len + (list[len] == ':');
    }
    return true;
}

void kubeconfig_free(struct kubeconfig *config)
{
    map_free(&config->clusters);
    map_free(&config->users);
    map_free(&config->contexts);
    cJSON_Delete(config->documents);
    arena_free(&config->arena);
}

const char *kubeconfig_text(const struct kubeconfig_entry *entry, const char *field)
{
    return text_or(json_string(entry->body, field), NULL);
}

const char *kubeconfig_path(const struct kubeconfig_entry *entry, const char *field,
                            struct arena *arena)
{
    const char *path = kubeconfig_text(entry, field);
    if (!path || *path == '/' || !entry->file)
        return arena_strdup(arena, path);
    const char *slash = strrchr(entry->file, '/');
    if (!slash)
        return arena_printf(arena, "./%s", path);
    return arena_printf(arena, "%.*s/%s", (int)(slash - entry->file), entry->file, path);
}

bool kubeconfig_blame(const struct kubeconfig_entry *entry, const char *field, struct error *err)
{
    const cJSON *node = json_get(entry->body, field);
    err->code = ERR_CONNECT;
    return entry->file &&
           error_wrap(err, "%s:%d", entry->file, node ? document_line(node) : entry->line);
}

static bool is_pem(const struct buf *bytes, const char *label, struct error *err)
{
    if (strstr(buf_text(bytes), "ENCRYPTED PRIVATE KEY-") || strstr(buf_text(bytes), ",ENCRYPTED"))
        return error_set(err, ERR_CONNECT, "%s is locked with a passphrase", label);
    return strstr(buf_text(bytes), "-----BEGIN ") ||
           error_set(err, ERR_CONNECT, "%s holds no PEM block", label);
}

static bool read_pem(const char *file, const char *field, struct buf *bytes, struct error *err)
{
    if (!read_named(file, KUBECONFIG_MAX_SECRET_BYTES, bytes, err))
        return error_wrap(err, "cannot read the %s", field);
    return is_pem(bytes, file, err);
}

static bool decode_pem(const char *data, const char *field, struct buf *bytes, struct error *err)
{
    if (text_is(data, "DATA+OMITTED") || text_is(data, "REDACTED"))
        return error_set(
            err, ERR_CONNECT,
            "%s was left out of this file. Save the file again with `kubectl config view --raw`",
            field);
    if (!encoding_from_base64(bytes, data, strlen(data)))
        return error_set(err, ERR_CONNECT, "%s is not base64", field);
    return is_pem(bytes, field, err);
}

bool kubeconfig_pem(const struct kubeconfig_entry *entry, const char *field, const char *flag,
                    struct arena *arena, struct kubeconfig_pem *out, struct error *err)
{
    const char *inline_field = arena_printf(arena, "%s-data", field);
    const char *data = kubeconfig_text(entry, inline_field);
    struct buf bytes = { 0 };
    bool ok = true;
    out->file = kubeconfig_path(entry, field, arena);
    if (flag && *flag) {
        out->file = arena_strdup(arena, flag);
        ok = read_pem(flag, field, &bytes, err);
    } else if (out->file && data) {
        error_set(err, ERR_CONNECT, "%s and %s are both set; keep one", field, inline_field);
        ok = kubeconfig_blame(entry, field, err);
    } else if (out->file) {
        ok = read_pem(out->file, field, &bytes, err) || kubeconfig_blame(entry, field, err);
    } else if (data) {
        ok = decode_pem(data, inline_field, &bytes, err) ||
             kubeconfig_blame(entry, inline_field, err);
    }
    out->text = arena_strdup(arena, bytes.data);
    buf_free(&bytes);
    return ok;
}
