/* Picks the context and works out its server. kubeconfig_login.c does the same for its user. */
#include "api/login/kubeconfig.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/login/kubeconfig_files.h"
#include "api/login/proxy.h"
#include "api/sys/file.h"
#include "core/base/text.h"

#define SERVICE_ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount"

enum { NAMES_LISTED = 8, LONGEST_NAMESPACE_FILE = 4096 };

struct choice {
    const struct kubeconfig_entry *context, *cluster, *user; /* never NULL */
};

static int compare_names(const void *left, const void *right)
{
    return text_compare(*(char *const *)left, *(char *const *)right);
}

static char **sorted_names(const struct map *entries)
{
    char **names = xcalloc(entries->count + 1, sizeof *names);
    size_t cursor = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const struct kubeconfig_entry *entry = map_next(entries, &cursor);
        names[i] = xstrdup(entry->name);
    }
    qsort(names, entries->count, sizeof *names, compare_names);
    return names;
}

/* Ends the message with what could have been named. Returns false. */
static bool offer_names(const struct map *entries, struct error *err)
{
    char **names = sorted_names(entries);
    struct buf list = { 0 };
    for (size_t i = 0; i < entries->count; i++) {
        if (i <= NAMES_LISTED) {
            buf_separate(&list, ", ");
            buf_puts(&list, i < NAMES_LISTED ? names[i] : "...");
        }
        free(names[i]);
    }
    error_set(err, ERR_CONNECT, "%s (it has %s)", err->message, text_or(list.data, "none"));
    buf_free(&list);
    free(names);
    return false;
}

static bool find_entry(const struct kubeconfig *config, const struct map *entries, const char *what,
                       const char *name, bool required, const struct kubeconfig_entry **out,
                       struct error *err)
{
    static const struct kubeconfig_entry none = { .name = "" };
    const struct kubeconfig_entry *found = map_get(entries, name ? name : "");
    *out = found ? found : &none;
    if (found || !required || !name)
        return true;
    error_set(err, ERR_CONNECT, "there is no %s \"%s\" in %s", what, name,
              text_or(config->searched, "the kubeconfig"));
    return offer_names(entries, err);
}

/* kubectl carries on, anonymously, when a context names a user who is not there. */
static bool choose(const struct kubeconfig *config, const struct connect_flags *flags,
                   struct choice *choice, struct error *err)
{
    if (!find_entry(config, &config->contexts, "context",
                    text_or(flags->context, config->current_context), true, &choice->context, err))
        return false;
    const char *cluster = text_or(flags->cluster, NULL), *user = text_or(flags->user, NULL);
    return find_entry(config, &config->clusters, "cluster",
                      text_or(cluster, kubeconfig_text(choice->context, "cluster")),
                      cluster || !text_or(flags->server, NULL), &choice->cluster, err) &&
           find_entry(config, &config->users, "user",
                      text_or(user, kubeconfig_text(choice->context, "user")), user, &choice->user,
                      err);
}

static bool set_address(struct connection *connection, const struct address *server,
                        const char *tls_name, struct error *err)
{
    struct arena *arena = &connection->arena;
    const char *port = server->has_port ? arena_printf(arena, ":%d", server->port) : "";
    struct address named = *server;
    connection->server = xasprintf("%s://%s%s%s", server->scheme, server->host, port, server->path);
    connection->prefix = server->path;
    if (connection->tls && tls_name) {
        if (strchr(tls_name, ':') && *tls_name != '[')
            tls_name = arena_printf(arena, "[%s]", tls_name);
        if (strpbrk(tls_name, "/@?#") || !address_parse(tls_name, arena, &named) || named.has_port)
            return error_set(err, ERR_CONNECT, "tls-server-name is not a host name");
        connection->connect_to = arena_printf(arena, "%s:%d", server->host, server->port);
    }
    connection->origin = arena_printf(arena, "%s://%s%s", server->scheme, named.host, port);
    return true;
}

static bool set_server(struct connection *connection, const struct kubeconfig_entry *cluster,
                       const struct connect_flags *flags, struct error *err)
{
    const char *given = text_or(flags->server, NULL);
    const char *url = given ? given : kubeconfig_text(cluster, "server");
    const char *proxy_url = kubeconfig_text(cluster, "proxy-url");
    struct address server;
    if (!address_parse(url, &connection->arena, &server) ||
        (!text_is(server.scheme, "https") && !text_is(server.scheme, "http"))) {
        error_set(err, ERR_CONNECT, "%s must be a URL such as https://host:6443",
                  given ? "--server" : "server");
        return !given && kubeconfig_blame(cluster, "server", err);
    }
    connection->tls = text_is(server.scheme, "https");
    /* The kubeconfig's name is for the kubeconfig's server. */
    const char *tls_name =
        text_or(flags->tls_server_name, given ? NULL : kubeconfig_text(cluster, "tls-server-name"));
    if (!set_address(connection, &server, tls_name, err))
        return !flags->tls_server_name && kubeconfig_blame(cluster, "tls-server-name", err);
    if (!proxy_choose(&server, proxy_url, &connection->arena, &connection->proxy, err))
        return proxy_url && kubeconfig_blame(cluster, "proxy-url", err);
    connection->compress = !flags->disable_compression &&
                           !json_true(cluster->body, "disable-compression") &&
                           (*connection->proxy || !address_is_loopback(&server));
    return true;
}

/* Either flag sets aside all that the kubeconfig says about trust. */
static bool set_trust(struct connection *connection, const struct kubeconfig_entry *cluster,
                      const struct connect_flags *flags, struct error *err)
{
    static const struct kubeconfig_entry nothing;
    const char *given = text_or(flags->certificate_authority, NULL);
    struct kubeconfig_pem authority;
    if (!connection->tls)
        return true;
    if (given || flags->insecure_skip_tls_verify)
        cluster = &nothing;
    if (!kubeconfig_pem(cluster, "certificate-authority", given, &connection->arena, &authority,
                        err))
        return false;
    connection->authority = authority.text;
    connection->insecure =
        flags->insecure_skip_tls_verify || json_true(cluster->body, "insecure-skip-tls-verify");
    if (!connection->insecure || !connection->authority)
        return true;
    error_set(err, ERR_CONNECT,
              "insecure-skip-tls-verify and a certificate authority are both set; keep one");
    return kubeconfig_blame(cluster, "insecure-skip-tls-verify", err);
}

static bool apply(struct connection *connection, const struct choice *choice,
                  const struct connect_flags *flags, struct error *err)
{
    return set_server(connection, choice->cluster, flags, err) &&
           set_trust(connection, choice->cluster, flags, err) &&
           kubeconfig_login(connection, choice->user, choice->cluster, flags, err);
}

static const char *account_file(const struct connect_flags *flags, const char *name,
                                struct arena *arena)
{
    return arena_printf(arena, "%s/%s", text_or(flags->service_account, SERVICE_ACCOUNT), name);
}

static bool in_a_pod(const struct connect_flags *flags, struct arena *arena)
{
    return text_or(getenv("KUBERNETES_SERVICE_HOST"), NULL) &&
           text_or(getenv("KUBERNETES_SERVICE_PORT"), NULL) &&
           !access(account_file(flags, "token", arena), F_OK);
}

/* The caller frees it. */
static char *pod_namespace(const struct connect_flags *flags, struct arena *arena)
{
    const char *name = text_or(getenv("POD_NAMESPACE"), NULL);
    struct buf text = { 0 };
    struct error unread;
    if (!name && file_read(account_file(flags, "namespace", arena), LONGEST_NAMESPACE_FILE, &text,
                           &unread)) {
        text.data[strcspn(text.data, " \t\r\n")] = '\0';
        name = text.data;
    }
    char *copy = xstrdup(text_or(name, "default"));
    buf_free(&text);
    return copy;
}

/* Describes the pod's service account as a cluster and a user, so that the flags apply as usual. */
static bool apply_service_account(struct connection *connection, const struct connect_flags *flags,
                                  struct error *err)
{
    struct arena *arena = &connection->arena;
    const char *host = text_or(getenv("KUBERNETES_SERVICE_HOST"), "");
    const char *authority = account_file(flags, "ca.crt", arena);
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "server",
                            arena_printf(arena,
                                         strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s",
                                         host, text_or(getenv("KUBERNETES_SERVICE_PORT"), "")));
    cJSON_AddStringToObject(body, "tokenFile", account_file(flags, "token", arena));
    if (!access(authority, F_OK))
        cJSON_AddStringToObject(body, "certificate-authority", authority);
    struct kubeconfig_entry account = { .name = "in-cluster", .body = body };
    bool ok = apply(connection, &(struct choice){ &account, &account, &account }, flags, err);
    cJSON_Delete(body);
    return ok || error_wrap(err, "the pod's service account");
}

static bool explain_no_server(const struct kubeconfig *config, const struct choice *choice,
                              struct error *err)
{
    const char *searched = text_or(config->searched, "the kubeconfig");
    if (choice->cluster->file) {
        error_set(err, ERR_CONNECT, "the cluster \"%s\" has no server", choice->cluster->name);
        return kubeconfig_blame(choice->cluster, "server", err);
    }
    if (choice->context->file) {
        error_set(err, ERR_CONNECT, "the context \"%s\" names no cluster", choice->context->name);
        return kubeconfig_blame(choice->context, "cluster", err);
    }
    if (!config->file_count)
        return error_set(err, ERR_CONNECT,
                         "no kubeconfig found at %s; set KUBECONFIG or pass --kubeconfig",
                         searched);
    if (!config->contexts.count)
        return error_set(err, ERR_CONNECT, "the kubeconfig %s has no contexts", searched);
    error_set(err, ERR_CONNECT, "%s sets no current-context; pass --context", searched);
    return offer_names(&config->contexts, err);
}

static bool fill(struct connection *connection, const struct kubeconfig *config,
                 const struct connect_flags *flags, struct error *err)
{
    struct choice choice;
    if (!choose(config, flags, &choice, err))
        return false;
    connection->chosen = arena_strdup(&connection->arena, text_or(choice.context->name, NULL));
    bool pod = in_a_pod(flags, &connection->arena);
    const char *namespace = kubeconfig_text(choice.context, "namespace");
    connection->namespace = !namespace && pod ? pod_namespace(flags, &connection->arena)
                                              : xstrdup(text_or(namespace, "default"));
    if (!text_or(flags->server, kubeconfig_text(choice.cluster, "server"))) {
        connection->context = xstrdup("in-cluster");
        return pod ? apply_service_account(connection, flags, err)
                   : explain_no_server(config, &choice, err);
    }
    if (!apply(connection, &choice, flags, err))
        return false;
    /* The label says where a write will go, so it is not the context's once a flag leads away. */
    const char *own_cluster = kubeconfig_text(choice.context, "cluster");
    bool led_away = !text_is(choice.cluster->name, own_cluster) ||
                    (text_or(flags->server, NULL) &&
                     !text_is(flags->server, kubeconfig_text(choice.cluster, "server")));
    connection->context =
        xstrdup(text_or(led_away ? NULL : choice.context->name, connection->server));
    return true;
}

bool kubeconfig_select(const struct kubeconfig *config, const struct connect_flags *flags,
                       struct connection **out, struct error *err)
{
    struct connection *connection = xcalloc(1, sizeof *connection);
    if (!fill(connection, config, flags, err)) {
        connection_free(connection);
        return false;
    }
    *out = connection;
    return true;
}

bool kubeconfig_resolve(const struct connect_flags *flags, struct connection **out,
                        struct error *err)
{
    struct kubeconfig config = { 0 };
    bool ok = kubeconfig_load(&config, flags->kubeconfig, err) &&
              kubeconfig_select(&config, flags, out, err);
    kubeconfig_free(&config);
    return ok;
}

void connection_free(struct connection *connection)
{
    if (!connection)
        return;
    free(connection->context);
    free(connection->server);
    free(connection->namespace);
    arena_free(&connection->arena);
    free(connection);
}

bool kubeconfig_contexts(const struct connect_flags *flags, char ***names, size_t *count,
                         struct error *err)
{
    struct kubeconfig config = { 0 };
    bool ok = kubeconfig_load(&config, flags->kubeconfig, err);
    if (ok) {
        *names = sorted_names(&config.contexts);
        *count = config.contexts.count;
    }
    kubeconfig_free(&config);
    return ok;
}

char *kubeconfig_id_token(const char *file, const char *user)
{
    struct kubeconfig config = { 0 };
    struct error unread;
    const struct kubeconfig_entry *entry =
        kubeconfig_load(&config, file, &unread) ? map_get(&config.users, user) : NULL;
    char *token = entry ? xstrdup(kubeconfig_text(entry, "auth-provider.config.id-token")) : NULL;
    kubeconfig_free(&config);
    return token;
}
