/* Chooses a proxy as Go, and so kubectl, does. libcurl's own rules differ in most details. */
#ifndef API_LOGIN_PROXY_H
#define API_LOGIN_PROXY_H

#include "api/sys/address.h"
#include "core/base/error.h"

/*
 * *out is a URL for libcurl, in the arena, or "" to go direct. `proxy_url` is the kubeconfig's;
 * if it is NULL, the environment decides.
 */
bool proxy_choose(const struct address *server, const char *proxy_url, struct arena *arena,
                  const char **out, struct error *err);

#endif
