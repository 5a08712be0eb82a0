#include "api/http/download.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/http/curl_setup.h"

#define MOST_REDIRECTS 10L
#define DOWNLOAD_SECONDS 60L

struct sink {
    struct buf *out;
    size_t room;
};

static bool is_https(const char *text)
{
    return !strncasecmp(text, "https://", strlen("https://"));
}

bool download_is_url(const char *text)
{
    return is_https(text) || !strncasecmp(text, "http://", strlen("http://"));
}

char *download_label(const char *url)
{
    const char *start = strstr(url, "//") + 2, *host = start;
    for (const char *at = start; *at && !strchr("/?#", *at); at++)
        if (*at == '@')
            host = at + 1;
    return xasprintf("%.*s%.*s", (int)(start - url), url, (int)strcspn(host, "?#"), host);
}

static size_t on_data(const char *bytes, size_t size, size_t count, void *user)
{
    struct sink *sink = user;
    size_t len = size * count;
    if (len > sink->room)
        return 0;
    sink->room -= len;
    buf_add(sink->out, bytes, len);
    return len;
}

static void set_options(struct curl_setup *setup, const char *url, struct sink *sink)
{
    const char *authorities = getenv("SSL_CERT_FILE");
    CURL_SET(setup, CURLOPT_URL, url);
    CURL_SET(setup, CURLOPT_FOLLOWLOCATION, 1L);
    CURL_SET(setup, CURLOPT_MAXREDIRS, MOST_REDIRECTS);
#if LIBCURL_VERSION_NUM >= 0x075500
    CURL_SET(setup, CURLOPT_REDIR_PROTOCOLS_STR, is_https(url) ? "https" : "http,https");
#else
    CURL_SET(setup, CURLOPT_REDIR_PROTOCOLS,
             (long)(CURLPROTO_HTTPS | (is_https(url) ? 0 : CURLPROTO_HTTP)));
#endif
    if (authorities && *authorities)
        CURL_SET(setup, CURLOPT_CAINFO, authorities);
    CURL_SET(setup, CURLOPT_TIMEOUT, DOWNLOAD_SECONDS);
    CURL_SET(setup, CURLOPT_NOSIGNAL, 1L);
    CURL_SET(setup, CURLOPT_USERAGENT, "rolltop");
    CURL_SET(setup, CURLOPT_ACCEPT_ENCODING, "");
    CURL_SET(setup, CURLOPT_WRITEFUNCTION, on_data);
    CURL_SET(setup, CURLOPT_WRITEDATA, sink);
}

static bool perform(CURL *easy, const char *url, size_t limit, struct buf *out, struct error *err)
{
    struct sink sink = { out, limit };
    long status = 0;
    struct curl_setup setup = { .easy = easy };
    set_options(&setup, url, &sink);
    if (!curl_setup_check(&setup, err))
        return false;
    CURLcode code = curl_easy_perform(easy);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    if (code == CURLE_WRITE_ERROR)
        return error_set(err, ERR_USAGE, "it is larger than %zu bytes", limit);
    if (code != CURLE_OK)
        return error_set(err, ERR_USAGE, "%s", curl_easy_strerror(code));
    return status == 200 || error_set(err, ERR_USAGE, "the server answered HTTP %ld", status);
}

bool download(const char *url, size_t limit, struct buf *out, struct error *err)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return error_set(err, ERR_USAGE, "libcurl could not start");
    CURL *easy = curl_easy_init();
    bool ok = easy ? perform(easy, url, limit, out, err)
                   : error_set(err, ERR_USAGE, "libcurl could not start");
    curl_easy_cleanup(easy);
    curl_global_cleanup();
    char *label = download_label(url);
    if (!ok)
        error_wrap(err, "%s", label);
    free(label);
    return ok;
}
