#include "api/login/proxy.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"

static bool in_network(const char *host, const char *network, const char *prefix_length)
{
    unsigned char ip[16], base[16];
    bool ipv6 = strchr(network, ':');
    int64_t bits;
    if (!address_ip(host, ip) || !address_ip(network, base) || ipv6 != (*host == '[') ||
        !text_to_int(prefix_length, 0, ipv6 ? 128 : 32, &bits))
        return false;
    for (int bit = 0; bit < bits + (ipv6 ? 0 : 96); bit++)
        if ((ip[bit / 8] ^ base[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return true;
}

/* a.test covers itself and its subdomains; .a.test and *.a.test cover only the subdomains. */
static bool in_domain(const char *host, const char *domain)
{
    if (!text_ends(host, domain))
        return false;
    size_t rest = strlen(host) - strlen(domain);
    return *domain == '.' || !rest || host[rest - 1] == '.';
}

static bool exempts(char *entry, const struct address *server, struct arena *arena)
{
    unsigned char ip[16], wanted[16];
    bool numeric = address_ip(server->host, ip);
    char *slash = strchr(entry, '/');
    if (slash) {
        *slash = '\0';
        return in_network(server->host, entry, slash + 1);
    }
    if (address_ip(entry, wanted))
        return numeric && !memcmp(ip, wanted, sizeof ip);
    if (text_is(entry, "*"))
        return true;
    struct address rule;
    if (!address_parse(entry + text_starts(entry, "*."), arena, &rule) ||
        (rule.has_port && rule.port != server->port))
        return false;
    if (address_ip(rule.host, wanted))
        return numeric && !memcmp(ip, wanted, sizeof ip);
    return !numeric && in_domain(server->host, rule.host);
}

static bool exempt(const struct address *server, struct arena *arena)
{
    const char *list = text_or(getenv("NO_PROXY"), text_or(getenv("no_proxy"), ""));
    while (*(list += strspn(list, ", \t\r\n"))) {
        size_t len = strcspn(list, ","), kept = len;
        while (strchr(" \t\r\n", list[kept - 1]))
            kept--;
        if (exempts(arena_strndup(arena, list, kept), server, arena))
            return true;
        list += len;
    }
    return address_is_loopback(server);
}

bool proxy_choose(const struct address *server, const char *proxy_url, struct arena *arena,
                  const char **out, struct error *err)
{
    const char *source = "proxy-url";
    if (!proxy_url && !exempt(server, arena)) {
        bool tls = text_is(server->scheme, "https");
        source = tls ? "HTTPS_PROXY" : "HTTP_PROXY";
        if (!text_or(getenv(source), NULL))
            source = tls ? "https_proxy" : "http_proxy";
        proxy_url = text_or(getenv(source), NULL);
    }
    *out = "";
    if (!proxy_url)
        return true;

    /* The URL may hold a password, so it is not quoted. */
    struct address proxy;
    if (!address_parse(proxy_url, arena, &proxy))
        return error_set(err, ERR_CONNECT, "%s is not a URL", source);
    bool socks = text_is(proxy.scheme, "socks5") || text_is(proxy.scheme, "socks5h");
    if (!socks && !text_is(proxy.scheme, "http") && !text_is(proxy.scheme, "https"))
        return error_set(err, ERR_CONNECT, "%s must start with http://, https:// or socks5://",
                         source);
    /* Go always lets a SOCKS proxy look up the name, which libcurl calls socks5h. */
    *out = arena_printf(arena, "%s://%s%s:%d", socks ? "socks5h" : proxy.scheme, proxy.userinfo,
                        proxy.host, proxy.port);
    return true;
}
