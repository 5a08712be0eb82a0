/* kubectl's preferences file. Of it, rolltop reads only which credential plugins may run. */
#ifndef API_LOGIN_KUBERC_H
#define API_LOGIN_KUBERC_H

#include "core/base/error.h"

/*
 * `flag` is --kuberc's file or NULL, and `command` is as in the kubeconfig. Failure is ERR_CONNECT,
 * worded to follow the plugin's name.
 */
bool kuberc_allows(const char *flag, const char *command, struct error *err);

#endif
