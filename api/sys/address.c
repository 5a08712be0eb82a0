#include "api/sys/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "core/base/text.h"

static const unsigned char ipv4_mapped[12] = { [10] = 0xff, 0xff };

static char *lower_case(struct arena *arena, const char *text, size_t len)
{
    char *copy = arena_strndup(arena, text, len);
    for (char *at = copy; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    return copy;
}

static bool parse_host(char *host, struct address *out)
{
    char *bracket = *host == '[' ? strchr(host, ']') : NULL;
    char *colon = strchr(bracket ? bracket : host, ':');
    int64_t port = text_is(out->scheme, "https") ? 443 : text_is(out->scheme, "http") ? 80 : 1080;
    out->has_port = colon && colon[1];
    if (out->has_port && !text_to_int(colon + 1, 1, 65535, &port))
        return false;
    if (colon)
        *colon = '\0';
    out->host = host;
    out->port = (int)port;
    return bracket ? !bracket[1] && strchr(host, ':') : *host && !strpbrk(host, "[]\\<>\"${}");
}

bool address_parse(const char *url, struct arena *arena, struct address *out)
{
    for (const char *at = url; *at; at++)
        if ((unsigned char)*at <= ' ' || *at == 0x7f)
            return false;
    size_t len = strcspn(url, ":/?#");
    bool has_scheme = text_starts(url + len, "://");
    out->scheme = has_scheme ? lower_case(arena, url, len) : "http";
    url += has_scheme ? len + 3 : 0;

    const char *path = url + strcspn(url, "/?#"), *host = path;
    while (host > url && host[-1] != '@')
        host--;
    out->userinfo = arena_strndup(arena, url, (size_t)(host - url));
    len = strcspn(path, "?#");
    while (len && path[len - 1] == '/')
        len--;
    out->path = arena_strndup(arena, path, len);
    return parse_host(lower_case(arena, host, (size_t)(path - host)), out);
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
