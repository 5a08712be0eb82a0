/* Makes libcurl behave as kubectl's client does, and words its failures. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "api/http/curl_loop.h"
#include "core/base/text.h"

#define CONNECT_SECONDS 10L

static void set_blob(CURL *easy, CURLoption option, const char *text)
{
    struct curl_blob blob = { (void *)text, strlen(text), CURL_BLOB_COPY };
    curl_easy_setopt(easy, option, &blob);
}

static void append(struct curl_slist **list, const char *text)
{
    *list = curl_slist_append(*list, text);
    if (!*list)
        abort();
}

static void append_pair(struct curl_slist **list, const char *start, const char *rest)
{
    char *text = xasprintf("%s%s", start, rest);
    append(list, text);
    free(text);
}

/* Go, unlike libcurl, lets the environment say where the system's authorities are. */
static void trust_system(CURL *easy)
{
    const char *file = text_or(getenv("SSL_CERT_FILE"), NULL);
    const char *folder = text_or(getenv("SSL_CERT_DIR"), NULL);
    if (file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, file);
    if (folder)
        curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
}

static void set_tls(CURL *easy, const struct connection *connection, const struct secret *secret)
{
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, 1L);
    if (connection->insecure || connection->authority) {
        /* Otherwise the system's folder is searched as well. */
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    } else {
        trust_system(easy);
    }
    if (connection->insecure) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
        curl_easy_setopt(easy, CURLOPT_PROXY_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_PROXY_SSL_VERIFYHOST, 0L);
    } else if (connection->authority) {
        set_blob(easy, CURLOPT_CAINFO_BLOB, connection->authority);
        set_blob(easy, CURLOPT_PROXY_CAINFO_BLOB, connection->authority);
    }
    if (secret->certificate) {
        set_blob(easy, CURLOPT_SSLCERT_BLOB, secret->certificate);
        set_blob(easy, CURLOPT_SSLKEY_BLOB, secret->key);
        curl_easy_setopt(easy, CURLOPT_KEYPASSWD, ""); /* or OpenSSL would ask, on the terminal */
    }
}

/* A credential plugin must not inherit a connection. */
static int close_on_exec(void *user, curl_socket_t socket, curlsocktype purpose)
{
    (void)user, (void)purpose;
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

static void set_route(CURL *easy, const struct connection *connection,
                      struct curl_loop_lists *lists)
{
    curl_easy_setopt(easy, CURLOPT_PROXY, connection->proxy);
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, close_on_exec);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Otherwise cancelling a call waits for its name look-up. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    /* These versions send without raising SIGPIPE, and need not mask it around every call. */
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
#endif
    if (connection->connect_to) {
        append_pair(&lists->connect_to, "::", connection->connect_to);
        append_pair(&lists->headers, "Host: ", connection->connect_to);
        curl_easy_setopt(easy, CURLOPT_CONNECT_TO, lists->connect_to);
    }
}

void curl_loop_prepare(CURL *easy, const struct connection *connection, const struct secret *secret,
                       const struct request *request, struct curl_loop_lists *lists)
{
    set_route(easy, connection, lists);
    if (connection->tls) {
        set_tls(easy, connection, secret);
        if (secret->authorization)
            append(&lists->headers, secret->authorization);
    }
    if (connection->compress)
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
    for (size_t i = 0; i < connection->header_count; i++)
        append(&lists->headers, connection->headers[i]);
    append(&lists->headers, "Accept: " MEDIA_JSON ", */*");
    if (!text_is(request->method, "GET")) {
        append_pair(&lists->headers, "Content-Type: ", text_or(request->media, MEDIA_JSON));
        append(&lists->headers, "Expect:");
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, text_or(request->body, ""));
        curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    }
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, lists->headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "rolltop");
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
}

void curl_loop_lists_free(struct curl_loop_lists *lists)
{
    curl_slist_free_all(lists->headers);
    curl_slist_free_all(lists->connect_to);
    *lists = (struct curl_loop_lists){ 0 };
}

static void explain_unreachable(CURL *easy, const char *detail, const struct connection *connection,
                                struct buf *out)
{
    long number = 0;
    curl_easy_getinfo(easy, CURLINFO_OS_ERRNO, &number);
    buf_printf(out, "cannot reach %s", connection->server);
    if (*connection->proxy) {
        /* What is before the @ is a password. */
        const char *login_end = strrchr(connection->proxy, '@');
        buf_printf(out, " through the proxy %s",
                   login_end ? login_end + 1 : strstr(connection->proxy, "//") + 2);
    }
    buf_printf(out, ": %s", number ? strerror((int)number) : detail);
}

bool curl_loop_explain(CURL *easy, CURLcode code, const char *detail,
                       const struct connection *connection, struct buf *out)
{
    curl_off_t ready_at = 0;
    curl_easy_getinfo(easy, CURLINFO_PRETRANSFER_TIME_T, &ready_at);
    detail = text_or(detail, curl_easy_strerror(code));
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
        buf_printf(out, "the certificate of %s is not trusted: %s", connection->server, detail);
        return true;
    case CURLE_SSL_CACERT_BADFILE:
        buf_printf(out, "the certificate authority cannot be used: %s", detail);
        return true;
    case CURLE_SSL_CERTPROBLEM:
        buf_printf(out, "the client certificate or its key cannot be used: %s", detail);
        return true;
    case CURLE_URL_MALFORMAT:
        buf_printf(out, "cannot make a URL for %s: %s", connection->server, detail);
        return true;
    case CURLE_SSL_CONNECT_ERROR:
        buf_printf(out, "no TLS connection to %s: %s", connection->server, detail);
        return false;
    default:
        if (ready_at)
            buf_printf(out, "the connection to %s broke: %s", connection->server, detail);
        else
            explain_unreachable(easy, detail, connection, out);
        return false;
    }
}
