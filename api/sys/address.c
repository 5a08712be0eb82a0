#include "api/sys/address.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>

#include "core/base/text.h"

static const unsigned char ipv4_mapped[12] = { [10] = 0xff, 0xff };

/* "" if the URL has no such part. */
static char *part_of(CURLU *url, CURLUPart which, struct arena *arena)
{
    char *text = NULL;
    curl_url_get(url, which, &text, 0);
    char *copy = arena_strdup(arena, text_or(text, ""));
    curl_free(text);
    return copy;
}

static bool read_parts(CURLU *url, struct arena *arena, struct address *out)
{
    const char *user = part_of(url, CURLUPART_USER, arena);
    const char *password = part_of(url, CURLUPART_PASSWORD, arena);
    const char *port = part_of(url, CURLUPART_PORT, arena);
    const char *zone = part_of(url, CURLUPART_ZONEID, arena);
    char *host = part_of(url, CURLUPART_HOST, arena), *path = part_of(url, CURLUPART_PATH, arena);
    for (char *at = host; *at; at++)
        *at = *at >= 'A' && *at <= 'Z' ? (char)(*at - 'A' + 'a') : *at;
    for (size_t len = strlen(path); len && path[len - 1] == '/'; len--)
        path[len - 1] = '\0';
    out->scheme = part_of(url, CURLUPART_SCHEME, arena);
    out->userinfo = *user || *password ? arena_printf(arena, "%s:%s@", user, password) : "";
    out->host =
        *zone ? arena_printf(arena, "%.*s%%25%s]", (int)strlen(host) - 1, host, zone) : host;
    out->path = path;
    out->has_port = *port;
    int64_t number = text_is(out->scheme, "https") ? 443 : text_is(out->scheme, "http") ? 80 : 1080;
    bool ok = *host && (!*port || text_to_int(port, 1, 65535, &number));
    out->port = (int)number;
    return ok;
}

bool address_parse(const char *text, struct arena *arena, struct address *out)
{
    if (!text_starts(text + strcspn(text, ":/?#"), "://"))
        text = arena_printf(arena, "http://%s", text);
    CURLU *url = curl_url();
    bool ok = !curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) &&
              read_parts(url, arena, out);
    curl_url_cleanup(url);
    return ok;
}

bool address_ip(const char *host, unsigned char ip[16])
{
    char bare[INET6_ADDRSTRLEN];
    size_t len = strlen(host);
    if (*host == '[' && host[len - 1] == ']') {
        host++;
        len -= 2;
    }
    if (len >= sizeof bare)
        return false;
    memcpy(bare, host, len);
    bare[len] = '\0';
    memcpy(ip, ipv4_mapped, sizeof ipv4_mapped);
    return inet_pton(AF_INET, bare, ip + sizeof ipv4_mapped) == 1 ||
           inet_pton(AF_INET6, bare, ip) == 1;
}

bool address_is_loopback(const struct address *address)
{
    static const unsigned char ipv6_loopback[16] = { [15] = 1 };
    unsigned char ip[16];
    if (!address_ip(address->host, ip))
        return text_is(address->host, "localhost");
    return !memcmp(ip, ipv6_loopback, sizeof ip) ||
           (!memcmp(ip, ipv4_mapped, sizeof ipv4_mapped) && ip[sizeof ipv4_mapped] == 127);
}
