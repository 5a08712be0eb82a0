#include "api/login/credentials.h"

#include <ev.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "api/login/kubeconfig_files.h"
#include "api/login/plugin.h"
#include "api/sys/file.h"
#include "api/sys/steady.h"
#include "core/base/encoding.h"
#include "core/base/text.h"

#define SPACE " \t\r\n"
#define LONGEST_REST (30 * SECOND)
/* Even an answer that has expired by our clock, which may be wrong, serves those who waited. */
#define SHORTEST_LIFE SECOND

struct credentials {
    struct ev_loop *loop;
    const struct login *login;
    struct terminal_lender lender;
    void (*changed)(void *user);
    void *user;
    struct secret secret;
    bool loaded;    /* the secret has been whole at least once */
    millis expires; /* or 0 */

    struct plugin *running;
    bool stale;           /* the plugin has to run before the next request */
    int strikes;          /* runs in a row that failed, or whose answer was refused */
    millis rest_until;    /* on the steady clock; spares the plugin, and its identity provider */
    struct error failure; /* of the last run */
};

static millis now(void)
{
    return (millis)(ev_time() * SECOND);
}

static void set_part(struct secret *secret, char **part, const char *text)
{
    if (*part == text || text_is(*part, text))
        return;
    xreplace(part, text);
    secret->generation++;
}

static bool set_token(struct secret *secret, const char *token, struct error *err)
{
    token += strspn(token, SPACE);
    size_t len = strlen(token);
    while (len && strchr(SPACE, token[len - 1]))
        len--;
    if (!len)
        return error_set(err, ERR_CONNECT, "the token is empty");
    for (size_t i = 0; i < len; i++)
        if ((unsigned char)token[i] < ' ' || token[i] == 0x7f)
            return error_set(err, ERR_CONNECT, "the token holds a line break or control character");
    char *header = xasprintf("Authorization: Bearer %.*s", (int)len, token);
    set_part(secret, &secret->authorization, header);
    free(header);
    return true;
}

static void set_password(struct secret *secret, const struct login *login)
{
    char *pair = xasprintf("%s:%s", login->username, text_or(login->password, ""));
    struct buf header = { 0 };
    buf_puts(&header, "Authorization: Basic ");
    encoding_put_base64(&header, pair, strlen(pair));
    set_part(secret, &secret->authorization, header.data);
    buf_free(&header);
    free(pair);
}

/* Reading a pipe a second time would block. */
static bool can_reread(const char *path)
{
    struct stat info;
    return path && !stat(path, &info) && S_ISREG(info.st_mode);
}

static bool read_token_file(struct secret *secret, const char *path, struct error *err)
{
    struct buf bytes = { 0 }, converted = { 0 };
    bool ok = file_read(path, KUBECONFIG_MAX_SECRET_BYTES, &bytes, err);
    const char *text = buf_text(&bytes);
    size_t len = bytes.len;
    (void)encoding_to_utf8(&text, &len, &converted);
    ok = ok && (set_token(secret, text, err) || error_wrap(err, "%s", path));
    buf_free(&bytes);
    buf_free(&converted);
    return ok || error_set(err, ERR_CONNECT, "cannot use the token file %s", err->message);
}

static void reread_pem(struct secret *secret, char **part, const char *path)
{
    struct buf text = { 0 };
    struct error unread;
    if (can_reread(path) && file_read(path, KUBECONFIG_MAX_SECRET_BYTES, &text, &unread) &&
        strstr(text.data, "-----END "))
        set_part(secret, part, text.data);
    buf_free(&text);
}

/* 0 if the token is no JWT. */
static millis jwt_expiry(const char *token)
{
    const char *claims = strchr(token, '.');
    struct buf json = { 0 };
    cJSON *parsed = claims && encoding_from_base64(&json, claims + 1, strcspn(claims + 1, "."))
                        ? json_parse(json.data, json.len)
                        : NULL;
    int64_t seconds = json_int(parsed, "exp", 0);
    cJSON_Delete(parsed);
    buf_free(&json);
    return seconds > 0 && seconds < INT64_MAX / SECOND ? seconds * SECOND : 0;
}

static bool expired(const struct credentials *credentials)
{
    return credentials->expires && now() >= credentials->expires;
}

/*
 * Refreshing would spend the refresh token, which only a program that writes the kubeconfig may do.
 * So look for a token that kubectl has put there.
 */
static void reread_id_token(struct credentials *credentials)
{
    const struct login *login = credentials->login;
    char *token = can_reread(login->oidc_file)
                      ? kubeconfig_id_token(login->oidc_file, login->oidc_user)
                      : NULL;
    struct error unusable;
    if (token && set_token(&credentials->secret, token, &unusable))
        credentials->expires = jwt_expiry(token);
    free(token);
}

static bool check_id_token(struct credentials *credentials, struct error *err)
{
    if (credentials->secret.authorization && !expired(credentials))
        return true;
    reread_id_token(credentials);
    if (credentials->secret.authorization && !expired(credentials))
        return true;
    return error_set(
        err, ERR_CONNECT, "the OIDC id-token of \"%s\" %s; run any kubectl command to renew it",
        credentials->login->oidc_user, credentials->expires ? "has expired" : "is missing");
}

static bool load_first(struct credentials *credentials, struct error *err)
{
    const struct login *login = credentials->login;
    struct secret *secret = &credentials->secret;
    set_part(secret, &secret->certificate, login->certificate);
    set_part(secret, &secret->key, login->key);
    if (login->username)
        set_password(secret, login);
    if (login->token && !set_token(secret, login->token, err))
        return false;
    if (login->token && login->oidc_user)
        credentials->expires = jwt_expiry(login->token);
    return !login->token_file || read_token_file(secret, login->token_file, err) || login->token;
}

/* Requests are few, so files are read for each. One that is caught half written is ignored. */
static bool load(struct credentials *credentials, struct error *err)
{
    const struct login *login = credentials->login;
    struct secret *secret = &credentials->secret;
    if (credentials->loaded) {
        if (can_reread(login->token_file))
            (void)read_token_file(secret, login->token_file, err);
        reread_pem(secret, &secret->certificate, login->certificate_file);
        reread_pem(secret, &secret->key, login->key_file);
    } else if (!load_first(credentials, err)) {
        return false;
    }
    if (login->oidc_user && !check_id_token(credentials, err))
        return false;
    credentials->loaded = true;
    return true;
}

static void strike(struct credentials *credentials)
{
    millis rest = SECOND << MIN(credentials->strikes, 5);
    credentials->strikes++;
    credentials->rest_until = steady_now() + MIN(rest, LONGEST_REST);
}

static bool take_answer(struct credentials *credentials, const struct plugin_result *result)
{
    struct secret *secret = &credentials->secret;
    if (result->failure)
        return error_set(&credentials->failure, ERR_CONNECT, "%s", result->failure);
    if (!result->token)
        set_part(secret, &secret->authorization, NULL);
    else if (!set_token(secret, result->token, &credentials->failure))
        return error_wrap(&credentials->failure, "the credential plugin %s",
                          credentials->login->plugin->argv[0]);
    set_part(secret, &secret->certificate, result->certificate);
    set_part(secret, &secret->key, result->key);
    secret->generation++;
    millis soonest = now() + SHORTEST_LIFE;
    credentials->expires = result->expires ? MAX(result->expires, soonest) : 0;
    credentials->loaded = true;
    credentials->stale = false;
    return true;
}

static void on_plugin_done(void *user, const struct plugin_result *result)
{
    struct credentials *credentials = user;
    credentials->running = NULL;
    if (!take_answer(credentials, result)) {
        strike(credentials);
        /* Someone who gave up at a prompt gets the screen back for a while. */
        if (result->prompted)
            credentials->rest_until = steady_now() + LONGEST_REST;
    }
    credentials->changed(credentials->user);
}

/* Returns false while the last run's failure stands. */
static bool run_plugin(struct credentials *credentials, struct error *err)
{
    credentials->stale |= expired(credentials);
    if (!credentials->stale || credentials->running)
        return true;
    if (!credentials->failure.code || steady_now() >= credentials->rest_until) {
        credentials->failure.code = ERR_NONE;
        credentials->running =
            plugin_start(credentials->loop, credentials->login->plugin, &credentials->lender,
                         on_plugin_done, credentials, &credentials->failure);
    }
    *err = credentials->failure;
    return credentials->running;
}

struct credentials *credentials_new(struct ev_loop *loop, const struct login *login,
                                    const struct terminal_lender *lender,
                                    void (*changed)(void *user), void *user)
{
    struct credentials *credentials = xmalloc(sizeof *credentials);
    *credentials = (struct credentials){
        .loop = loop,
        .login = login,
        .lender = *lender,
        .changed = changed,
        .user = user,
        .stale = true,
    };
    return credentials;
}

void credentials_free(struct credentials *credentials)
{
    plugin_cancel(credentials->running);
    free(credentials->secret.authorization);
    free(credentials->secret.certificate);
    free(credentials->secret.key);
    free(credentials);
}

enum credentials_state credentials_get(struct credentials *credentials, const struct secret **out,
                                       struct error *err)
{
    *out = &credentials->secret;
    if (!(credentials->login->plugin ? run_plugin(credentials, err) : load(credentials, err)))
        return credentials->loaded ? CREDENTIALS_LAPSED : CREDENTIALS_FAILED;
    return credentials->running ? CREDENTIALS_PENDING : CREDENTIALS_READY;
}

bool credentials_rejected(struct credentials *credentials, unsigned generation)
{
    if (!credentials->login->plugin) {
        struct error unread;
        if (credentials->login->oidc_user)
            reread_id_token(credentials);
        return load(credentials, &unread) && generation != credentials->secret.generation;
    }
    if (generation != credentials->secret.generation || credentials->stale)
        return true;
    if (steady_now() < credentials->rest_until)
        return false;
    strike(credentials);
    credentials->stale = true;
    return true;
}

void credentials_accepted(struct credentials *credentials, unsigned generation)
{
    if (generation != credentials->secret.generation || credentials->stale)
        return;
    credentials->strikes = 0;
    credentials->rest_until = 0;
}
