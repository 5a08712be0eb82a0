/* Kubeconfig files, checked and merged. Failures are ERR_CONNECT, and name the file and line. */
#ifndef API_LOGIN_KUBECONFIG_FILES_H
#define API_LOGIN_KUBECONFIG_FILES_H

#include "api/login/kubeconfig.h"
#include "core/base/map.h"
#include "core/json/json.h"

enum { KUBECONFIG_MAX_BYTES = 16 << 20, KUBECONFIG_MAX_SECRET_BYTES = 4 << 20 };

/* A named cluster, user or context. Every field that rolltop knows has the right type. */
struct kubeconfig_entry {
    const char *name;
    const char *file; /* NULL in the empty entry that stands for a missing one */
    int line;
    const cJSON *body; /* may be NULL */
};

/* Start from { 0 }, and free it after a failure too. */
struct kubeconfig {
    struct arena arena;
    cJSON *documents;
    struct map clusters, users, contexts; /* of struct kubeconfig_entry */
    const char *current_context;
    const char *searched; /* the paths tried, for messages */
    size_t file_count;    /* those that were there */
};

/* Reads `path` if it is given, else the files in KUBECONFIG, else ~/.kube/config. */
bool kubeconfig_load(struct kubeconfig *config, const char *path, struct error *err);
/* Merges in one file's bytes. What is already there wins. */
bool kubeconfig_add(struct kubeconfig *config, const char *file, const char *bytes, size_t len,
                    struct error *err);
void kubeconfig_free(struct kubeconfig *config);

/* kubeconfig_resolve, for files already read. */
bool kubeconfig_select(const struct kubeconfig *config, const struct connect_flags *flags,
                       struct connection **out, struct error *err);
/* The half of that which reads the user. The connection's server must be known. */
bool kubeconfig_login(struct connection *connection, const struct kubeconfig_entry *user,
                      const struct kubeconfig_entry *cluster, const struct connect_flags *flags,
                      struct error *err);

/* A field's text; NULL where it is empty. */
const char *kubeconfig_text(const struct kubeconfig_entry *entry, const char *field);
/* A field that is a path, taken from the folder of the file that holds it. */
const char *kubeconfig_path(const struct kubeconfig_entry *entry, const char *field,
                            struct arena *arena);
/* Puts the field's file and line before the message, and makes it ERR_CONNECT. Returns false. */
bool kubeconfig_blame(const struct kubeconfig_entry *entry, const char *field, struct error *err);

/* A certificate or a key. Both are NULL if there is none. */
struct kubeconfig_pem {
    const char *text;
    const char *file; /* unless it was inline */
};

/* Reads the file `flag` if it is given, else the file in FIELD or the base64 in FIELD-data. */
bool kubeconfig_pem(const struct kubeconfig_entry *entry, const char *field, const char *flag,
                    struct arena *arena, struct kubeconfig_pem *out, struct error *err);

#endif
