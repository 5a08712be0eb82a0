/* Turns a kubeconfig's user, and the flags that override it, into a struct login. */
#include <string.h>

#include "api/login/kubeconfig_files.h"
#include "core/base/encoding.h"
#include "core/base/text.h"

#define EXEC_GROUP "client.authentication.k8s.io"

struct resolver {
    struct connection *connection;
    struct arena *arena;
    const struct kubeconfig_entry *user, *cluster;
    const struct connect_flags *flags;
    struct error *err;
};

static bool refuse(const struct resolver *resolver, const char *field, const char *cause)
{
    error_set(resolver->err, ERR_CONNECT, "%s", cause);
    return kubeconfig_blame(resolver->user, field, resolver->err);
}

/* A copy of the flag, or else of the user's field. */
static const char *pick(const struct resolver *resolver, const char *flag, const char *field)
{
    return arena_strdup(resolver->arena, text_or(flag, kubeconfig_text(resolver->user, field)));
}

static bool add_header(const struct resolver *resolver, const char *name, const char *value)
{
    struct connection *connection = resolver->connection;
    if (!value || !*value)
        return true;
    for (const char *at = value; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            return error_set(resolver->err, ERR_CONNECT,
                             "a name to impersonate holds a control character");
    /* libcurl would drop a blank header, and the request would go out with our own rights. */
    if (!value[strspn(value, " ")])
        return error_set(resolver->err, ERR_CONNECT, "a name to impersonate is blank");
    const char *header = arena_printf(resolver->arena, "Impersonate-%s: %s", name, value);
    *ARENA_PUSH(resolver->arena, connection->headers, connection->header_count) = header;
    return true;
}

static bool add_headers(const struct resolver *resolver, const char *name, const cJSON *values)
{
    JSON_EACH (value, values)
        if (!add_header(resolver, name, cJSON_GetStringValue(value)))
            return false;
    return true;
}

static bool set_impersonation(const struct resolver *resolver)
{
    const struct connect_flags *flags = resolver->flags;
    const cJSON *user = resolver->user->body;
    const char *as = pick(resolver, flags->as, "as");
    bool ok =
        add_header(resolver, "User", as) &&
        add_header(resolver, "Uid", pick(resolver, flags->as_uid, "as-uid")) &&
        (flags->as_group_count || add_headers(resolver, "Group", json_get(user, "as-groups")));
    for (size_t i = 0; i < flags->as_group_count; i++)
        ok = ok && add_header(resolver, "Group", flags->as_groups[i]);
    JSON_EACH (extra, json_get(user, "as-user-extra")) {
        struct buf name = { 0 };
        buf_puts(&name, "Extra-");
        buf_put_url(&name, extra->string);
        ok = ok && add_headers(resolver, name.data, extra);
        buf_free(&name);
    }
    if (ok && !as && resolver->connection->header_count)
        return error_set(resolver->err, ERR_CONNECT,
                         "impersonating a group or a uid needs a user too; pass --as");
    return ok;
}

static bool set_certificate(const struct resolver *resolver, struct login *login)
{
    const struct connect_flags *flags = resolver->flags;
    struct kubeconfig_pem certificate, key;
    if (!kubeconfig_pem(resolver->user, "client-certificate", flags->client_certificate,
                        resolver->arena, &certificate, resolver->err))
        return false;
    if (!certificate.text)
        return true;
    if (!kubeconfig_pem(resolver->user, "client-key", flags->client_key, resolver->arena, &key,
                        resolver->err))
        return false;
    if (!key.text)
        return refuse(resolver, NULL, "the client certificate has no client-key");
    login->certificate = certificate.text;
    login->certificate_file = certificate.file;
    login->key = key.text;
    login->key_file = key.file;
    return true;
}

static bool set_password_or_token(const struct resolver *resolver, struct login *login)
{
    const struct connect_flags *flags = resolver->flags;
    login->token = pick(resolver, flags->token, "token");
    if (!text_or(flags->token, NULL))
        login->token_file = kubeconfig_path(resolver->user, "tokenFile", resolver->arena);
    login->username = pick(resolver, flags->username, "username");
    login->password = pick(resolver, flags->password, "password");
    if ((login->token || login->token_file) && (login->username || login->password))
        return refuse(resolver, "username", "a token and a username are both set; keep one");
    return true;
}

static bool set_provider(const struct resolver *resolver, struct login *login)
{
    const char *name = text_or(kubeconfig_text(resolver->user, "auth-provider.name"), "");
    if (json_get(resolver->user->body, "exec"))
        return refuse(resolver, "exec", "exec and auth-provider are both set; keep one");
    if (!text_is(name, "oidc")) {
        const char *plugin = text_is(name, "gcp")     ? "gke-gcloud-auth-plugin"
                             : text_is(name, "azure") ? "kubelogin"
                                                      : "a credential plugin";
        return refuse(
            resolver, "auth-provider.name",
            arena_printf(resolver->arena,
                         "neither kubectl nor rolltop supports the auth-provider \"%s\"; use %s",
                         name, plugin));
    }
    if (login->token || login->token_file || login->username)
        return true;
    login->token = pick(resolver, NULL, "auth-provider.config.id-token");
    login->oidc_file = arena_strdup(resolver->arena, resolver->user->file);
    login->oidc_user = arena_strdup(resolver->arena, resolver->user->name);
    return true;
}

static const char *describe_cluster(const struct resolver *resolver)
{
    const struct connection *connection = resolver->connection;
    const struct kubeconfig_entry *cluster = resolver->cluster;
    const struct connect_flags *flags = resolver->flags;
    const char *proxy_url = kubeconfig_text(cluster, "proxy-url");
    cJSON *info = cJSON_CreateObject();
    cJSON_AddStringToObject(info, "server",
                            text_or(flags->server, kubeconfig_text(cluster, "server")));
    if (connection->connect_to)
        cJSON_AddStringToObject(
            info, "tls-server-name",
            text_or(flags->tls_server_name, kubeconfig_text(cluster, "tls-server-name")));
    if (connection->insecure)
        cJSON_AddTrueToObject(info, "insecure-skip-tls-verify");
    if (connection->authority) {
        struct buf data = { 0 };
        encoding_put_base64(&data, connection->authority, strlen(connection->authority));
        cJSON_AddStringToObject(info, "certificate-authority-data", buf_text(&data));
        buf_free(&data);
    }
    if (proxy_url)
        cJSON_AddStringToObject(info, "proxy-url", proxy_url);
    if (flags->disable_compression || json_true(cluster->body, "disable-compression"))
        cJSON_AddTrueToObject(info, "disable-compression");
    const cJSON *own = json_get(
        json_find(json_get(cluster->body, "extensions"), "name", EXEC_GROUP "/exec"), "extension");
    cJSON_AddItemToObject(info, "config", own ? cJSON_Duplicate(own, true) : cJSON_CreateNull());
    const char *json = json_print_in(resolver->arena, info);
    cJSON_Delete(info);
    return json;
}

static bool set_command(const struct resolver *resolver, struct plugin_spec *plugin)
{
    struct arena *arena = resolver->arena;
    const cJSON *args = json_get(resolver->user->body, "exec.args");
    const cJSON *env = json_get(resolver->user->body, "exec.env");
    const char *command = pick(resolver, NULL, "exec.command");
    if (!command)
        return refuse(resolver, "exec", "exec has no command");
    const char **arg = arena_array(arena, (size_t)cJSON_GetArraySize(args) + 2, sizeof *arg);
    plugin->argv = arg;
    *arg++ =
        strchr(command, '/') ? kubeconfig_path(resolver->user, "exec.command", arena) : command;
    JSON_EACH (item, args)
        *arg++ = arena_strdup(arena, text_or(cJSON_GetStringValue(item), ""));

    const char **pair = arena_array(arena, (size_t)cJSON_GetArraySize(env) + 1, sizeof *pair);
    plugin->env = pair;
    JSON_EACH (item, env) {
        const char *name = text_or(json_string(item, "name"), NULL);
        if (!name)
            return refuse(resolver, "exec.env", "a variable in env has no name");
        *pair++ = arena_printf(arena, "%s=%s", name, text_or(json_string(item, "value"), ""));
    }
    return true;
}

static bool set_plugin(const struct resolver *resolver, struct login *login)
{
    struct plugin_spec *plugin = arena_array(resolver->arena, 1, sizeof *plugin);
    plugin->api_version = pick(resolver, NULL, "exec.apiVersion");
    plugin->kuberc = arena_strdup(resolver->arena, resolver->flags->kuberc);
    plugin->install_hint = pick(resolver, NULL, "exec.installHint");
    if (!text_is(plugin->api_version, EXEC_GROUP "/v1") &&
        !text_is(plugin->api_version, EXEC_GROUP "/v1beta1"))
        return refuse(resolver, "exec.apiVersion",
                      "exec's apiVersion must be " EXEC_GROUP "/v1 or " EXEC_GROUP "/v1beta1");
    const char *mode =
        text_or(kubeconfig_text(resolver->user, "exec.interactiveMode"), "IfAvailable");
    if (text_is(mode, "IfAvailable"))
        plugin->interaction = PLUGIN_MAY_ASK;
    else if (text_is(mode, "Always"))
        plugin->interaction = PLUGIN_ALWAYS_ASKS;
    else if (!text_is(mode, "Never"))
        return refuse(resolver, "exec.interactiveMode",
                      "interactiveMode must be Never, IfAvailable or Always");
    if (json_true(resolver->user->body, "exec.provideClusterInfo"))
        plugin->cluster_json = describe_cluster(resolver);
    /* As in kubectl, any other credential means that the plugin is not run. */
    if (!login->token && !login->token_file && !login->username && !login->certificate)
        login->plugin = plugin;
    return set_command(resolver, plugin);
}

bool kubeconfig_login(struct connection *connection, const struct kubeconfig_entry *user,
                      const struct kubeconfig_entry *cluster, const struct connect_flags *flags,
                      struct error *err)
{
    const struct resolver resolver = { connection, &connection->arena, user, cluster, flags, err };
    struct login *login = &connection->login;
    if (!set_impersonation(&resolver))
        return false;
    if (!connection->tls)
        return true;
    return set_certificate(&resolver, login) && set_password_or_token(&resolver, login) &&
           (!json_get(user->body, "auth-provider") || set_provider(&resolver, login)) &&
           (!json_get(user->body, "exec") || set_plugin(&resolver, login));
}
