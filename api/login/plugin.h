/* One run of an exec credential plugin, without blocking the loop. */
#ifndef API_LOGIN_PLUGIN_H
#define API_LOGIN_PLUGIN_H

#include "api/login/console.h"
#include "api/login/kubeconfig.h"

enum { PLUGIN_MAX_BYTES = 1 << 20, PLUGIN_MAX_SECONDS = 600, PLUGIN_MOST_AT_ONCE = 4 };

struct plugin;

/* Borrowed for the callback. A failure never quotes the plugin's standard output. */
struct plugin_result {
    const char *failure; /* or NULL */
    const char *token, *certificate, *key;
    millis expires; /* or 0 */
    bool prompted;  /* it took the screen */
};

/* The plugin is gone when this returns. */
typedef void plugin_done(void *user, const struct plugin_result *result);

/* Borrows the spec. It waits its turn if others are running. Returns NULL if the plugin cannot be
 * started. */
struct plugin *plugin_start(struct ev_loop *loop, const struct plugin_spec *spec,
                            const struct terminal_lender *lender, plugin_done *done, void *user,
                            struct error *err);
/* Kills it; no callback follows. Takes NULL. */
void plugin_cancel(struct plugin *plugin);

#endif
