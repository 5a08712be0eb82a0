#include "api/http/curl_setup.h"

#include "core/base/text.h"

void curl_setup_note(struct curl_setup *setup, const char *what, CURLcode code)
{
    if (code != CURLE_OK && !setup->refused) {
        setup->refused = what;
        setup->code = code;
    }
}

bool curl_setup_check(const struct curl_setup *setup, struct error *err)
{
    if (!setup->refused)
        return true;
    if (setup->code != CURLE_NOT_BUILT_IN && setup->code != CURLE_UNKNOWN_OPTION)
        return error_set(err, ERR_CONNECT, "libcurl refused %s, so nothing was sent: %s",
                         setup->refused, curl_easy_strerror(setup->code));
    const curl_version_info_data *found = curl_version_info(CURLVERSION_NOW);
    return error_set(err, ERR_CONNECT,
                     "libcurl %s with %s does not support %s, so nothing was sent. rolltop needs "
                     "libcurl 7.80 or later, built with OpenSSL",
                     found->version, text_or(found->ssl_version, "no TLS"), setup->refused);
}
