/* Finds out where and as whom to connect, by kubectl's rules. Never writes a kubeconfig. */
#ifndef API_LOGIN_KUBECONFIG_H
#define API_LOGIN_KUBECONFIG_H

#include "core/base/arena.h"
#include "core/base/chrono.h"
#include "core/base/error.h"

/* kubectl's connection flags. NULL, 0 and false mean "not given". Everything is borrowed. */
struct connect_flags {
    const char *kubeconfig, *kuberc, *context, *cluster, *user, *server;
    const char *token, *username, *password;
    const char *certificate_authority, *client_certificate, *client_key, *tls_server_name;
    const char *as, *as_uid;
    const char **as_groups;
    size_t as_group_count;
    bool insecure_skip_tls_verify, disable_compression;
    millis request_timeout;
    const char *service_account; /* a folder to use in place of the one that a pod has */
};

/* An exec credential plugin. */
struct plugin_spec {
    const char *api_version, *install_hint;
    const char **argv; /* ends with NULL */
    const char **env;  /* NAME=value; ends with NULL */
    enum { PLUGIN_NEVER_ASKS, PLUGIN_MAY_ASK, PLUGIN_ALWAYS_ASKS } interaction;
    const char *cluster_json; /* with provideClusterInfo */
    const char *kuberc;       /* from the flag, or NULL */
};

/* Who we are. Any member may be NULL, and all are over plain HTTP. */
struct login {
    const char *token, *token_file;
    const char *username, *password;
    const char *certificate, *key; /* PEM */
    const char *certificate_file, *key_file;
    const char *oidc_file, *oidc_user; /* where `token` came from, if it is an OIDC id-token */
    const struct plugin_spec *plugin;
};

/* One context, resolved. */
struct connection {
    char *context;   /* its name, or a label such as "in-cluster"; never NULL */
    char *server;    /* the URL, for messages */
    char *namespace; /* the context's or the service account's, else "default" */

    struct arena arena; /* holds all that follows */
    const char *chosen; /* the context's name, even where a flag led to another server; or NULL */
    const char *origin; /* scheme://name:port, with the name that the certificate must bear */
    const char *prefix; /* the path before /api, or "" */
    const char *connect_to; /* the real host:port, if the origin has another name */
    const char *proxy;      /* a URL, or "" for none */
    const char *authority;  /* PEM; if set, nothing else is trusted */
    bool tls, insecure, compress;
    const char **headers; /* for impersonation, as "Name: value" */
    size_t header_count;
    struct login login;
};

/* On success the caller owns *out. Failure is ERR_CONNECT. */
bool kubeconfig_resolve(const struct connect_flags *flags, struct connection **out,
                        struct error *err);
void connection_free(struct connection *connection);

/* The merged kubeconfig's context names, sorted. The caller frees each, and the array. */
bool kubeconfig_contexts(const struct connect_flags *flags, char ***names, size_t *count,
                         struct error *err);

/* The OIDC id-token that the file now holds for this user, or NULL. The caller frees it. */
char *kubeconfig_id_token(const char *file, const char *user);

#endif
