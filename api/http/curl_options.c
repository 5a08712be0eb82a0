/* Makes libcurl behave as kubectl's client does, and words its failures. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "api/http/curl_loop.h"
#include "core/base/text.h"

#define CONNECT_SECONDS 10L

static struct curl_blob *blob_of(struct curl_blob *blob, const char *text)
{
    *blob = (struct curl_blob){ (void *)text, strlen(text), CURL_BLOB_COPY };
    return blob;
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
static void trust_system(struct curl_setup *setup)
{
    const char *file = text_or(getenv("SSL_CERT_FILE"), NULL);
    const char *folder = text_or(getenv("SSL_CERT_DIR"), NULL);
    if (file)
        CURL_SET(setup, CURLOPT_CAINFO, file);
    if (folder)
        CURL_SET(setup, CURLOPT_CAPATH, folder);
}

static void set_trust(struct curl_setup *setup, const struct connection *connection)
{
    struct curl_blob blob;
    if (!connection->insecure && !connection->authority) {
        trust_system(setup);
        return;
    }
    /* Otherwise the system's folder is searched as well. */
    CURL_SET(setup, CURLOPT_CAINFO, NULL);
    CURL_SET(setup, CURLOPT_CAPATH, NULL);
    if (connection->insecure) {
        CURL_SET(setup, CURLOPT_SSL_VERIFYPEER, 0L);
        CURL_SET(setup, CURLOPT_SSL_VERIFYHOST, 0L);
        CURL_SET(setup, CURLOPT_PROXY_SSL_VERIFYPEER, 0L);
        CURL_SET(setup, CURLOPT_PROXY_SSL_VERIFYHOST, 0L);
    } else {
        CURL_SET(setup, CURLOPT_CAINFO_BLOB, blob_of(&blob, connection->authority));
        CURL_SET(setup, CURLOPT_PROXY_CAINFO_BLOB, &blob);
    }
}

static void set_certificate(struct curl_setup *setup, const struct secret *secret)
{
    struct curl_blob blob;
    /* With GnuTLS, libcurl accepts these options and then ignores them. */
    if (curl_global_sslset(CURLSSLBACKEND_OPENSSL, NULL, NULL) != CURLSSLSET_OK)
        curl_setup_note(setup, "a client certificate from memory", CURLE_NOT_BUILT_IN);
    CURL_SET(setup, CURLOPT_SSLCERT_BLOB, blob_of(&blob, secret->certificate));
    CURL_SET(setup, CURLOPT_SSLKEY_BLOB, blob_of(&blob, secret->key));
    CURL_SET(setup, CURLOPT_KEYPASSWD, ""); /* or OpenSSL would ask, on the terminal */
}

static void set_tls(struct curl_setup *setup, const struct connection *connection,
                    const struct secret *secret)
{
    CURL_SET(setup, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    CURL_SET(setup, CURLOPT_PIPEWAIT, 1L);
    set_trust(setup, connection);
    if (secret->certificate)
        set_certificate(setup, secret);
}

/* A credential plugin must not inherit a connection. */
static int close_on_exec(void *user, curl_socket_t socket, curlsocktype purpose)
{
    (void)user, (void)purpose;
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

static void set_route(struct curl_setup *setup, const struct connection *connection,
                      struct curl_loop_lists *lists)
{
    CURL_SET(setup, CURLOPT_PROXY, connection->proxy);
    CURL_SET(setup, CURLOPT_NOPROXY, "");
    CURL_SET(setup, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    CURL_SET(setup, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    CURL_SET(setup, CURLOPT_TCP_KEEPALIVE, 1L);
    CURL_SET(setup, CURLOPT_SOCKOPTFUNCTION, close_on_exec);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Otherwise cancelling a call waits for its name look-up. */
    CURL_SET(setup, CURLOPT_QUICK_EXIT, 1L);
    /* These versions send without raising SIGPIPE, and need not mask it around every call. */
    CURL_SET(setup, CURLOPT_NOSIGNAL, 1L);
#endif
    if (connection->connect_to) {
        append_pair(&lists->connect_to, "::", connection->connect_to);
        append_pair(&lists->headers, "Host: ", connection->connect_to);
        CURL_SET(setup, CURLOPT_CONNECT_TO, lists->connect_to);
    }
}

void curl_loop_prepare(struct curl_setup *setup, const struct connection *connection,
                       const struct secret *secret, const struct request *request,
                       struct curl_loop_lists *lists)
{
    set_route(setup, connection, lists);
    if (connection->tls) {
        set_tls(setup, connection, secret);
        if (secret->authorization)
            append(&lists->headers, secret->authorization);
    }
    if (connection->compress)
        CURL_SET(setup, CURLOPT_ACCEPT_ENCODING, "gzip");
    for (size_t i = 0; i < connection->header_count; i++)
        append(&lists->headers, connection->headers[i]);
    append_pair(&lists->headers, "Accept: ", text_or(request->accept, MEDIA_JSON ", */*"));
    if (!text_is(request->method, "GET")) {
        append_pair(&lists->headers, "Content-Type: ", text_or(request->media, MEDIA_JSON));
        append(&lists->headers, "Expect:");
        CURL_SET(setup, CURLOPT_POSTFIELDS, text_or(request->body, ""));
        CURL_SET(setup, CURLOPT_CUSTOMREQUEST, request->method);
    }
    CURL_SET(setup, CURLOPT_HTTPHEADER, lists->headers);
    CURL_SET(setup, CURLOPT_USERAGENT, "rolltop");
    CURL_SET(setup, CURLOPT_PATH_AS_IS, 1L);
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
