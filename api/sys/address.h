/* The URL of a server or a proxy. */
#ifndef API_SYS_ADDRESS_H
#define API_SYS_ADDRESS_H

#include "core/base/arena.h"

struct address {
    const char *scheme;   /* in lower case */
    const char *userinfo; /* "user:password@", or "" */
    const char *host;     /* in lower case; IPv6 keeps its brackets */
    int port;             /* the scheme's own if none was given */
    bool has_port;
    const char *path; /* with no query, and no slash at the end */
};

/* Without a scheme, it is http. The parts live in the arena. */
bool address_parse(const char *text, struct arena *arena, struct address *out);
/* An IPv4 or IPv6 address, with or without brackets. IPv4 comes out mapped into IPv6. */
bool address_ip(const char *host, unsigned char ip[16]);
bool address_is_loopback(const struct address *address);

#endif
