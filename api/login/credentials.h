/* What to present to the server now: keeps a login's files and its plugin's answer fresh. */
#ifndef API_LOGIN_CREDENTIALS_H
#define API_LOGIN_CREDENTIALS_H

#include "api/login/console.h"
#include "api/login/kubeconfig.h"

struct credentials;

/* Any member may be NULL. */
struct secret {
    char *authorization; /* the whole header */
    char *certificate, *key;
    unsigned generation; /* rises whenever the secret is renewed */
};

enum credentials_state {
    CREDENTIALS_READY,
    CREDENTIALS_PENDING, /* ask again after `changed` */
    CREDENTIALS_LAPSED,  /* failed, after having worked */
    CREDENTIALS_FAILED,
};

/* Borrows the login. `changed` is called from the loop when a plugin has ended. */
struct credentials *credentials_new(struct ev_loop *loop, const struct login *login,
                                    const struct terminal_lender *lender,
                                    void (*changed)(void *user), void *user);
void credentials_free(struct credentials *credentials);

/* *out is borrowed until the next call here, or turn of the loop. */
enum credentials_state credentials_get(struct credentials *credentials, const struct secret **out,
                                       struct error *err);
/* The server answered 401 to this generation. Returns whether another is worth trying. */
bool credentials_rejected(struct credentials *credentials, unsigned generation);
void credentials_accepted(struct credentials *credentials, unsigned generation);

#endif
