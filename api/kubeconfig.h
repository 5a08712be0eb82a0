/* Finds out where and as whom to connect, by kubectl's rules. Never writes a kubeconfig. */
#ifndef API_KUBECONFIG_H
#define API_KUBECONFIG_H

#include "core/chrono.h"
#include "core/error.h"

/* kubectl's connection flags. NULL, 0 and false mean "not given". Everything is borrowed. */
struct connect_flags {
    const char *kubeconfig, *context, *cluster, *user, *server;
    const char *token, *username, *password;
    const char *certificate_authority, *client_certificate, *client_key, *tls_server_name;
    const char *as, *as_uid;
    const char **as_groups;
    size_t as_group_count;
    bool insecure_skip_tls_verify, disable_compression;
    millis request_timeout;
};

/* One context, resolved. */
struct connection {
    char *context;   /* its name, or a label such as "in-cluster"; never NULL */
    char *server;    /* the URL, for messages */
    char *namespace; /* the context's or the service account's, else "default" */
};

/* On success the caller owns *out. Failure is ERR_CONNECT. */
bool kubeconfig_resolve(const struct connect_flags *flags, struct connection **out,
                        struct error *err);
void connection_free(struct connection *connection);

/* The merged kubeconfig's context names, sorted. The caller frees each, and the array. */
bool kubeconfig_contexts(const struct connect_flags *flags, char ***names, size_t *count,
                         struct error *err);

#endif
