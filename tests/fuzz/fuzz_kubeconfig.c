/* Any kubeconfig gives a sound connection or an error. Nothing is connected to, or run. */
#include <string.h>

#include "api/login/kubeconfig_files.h"
#include "core/base/text.h"
#include "tests/fuzz/fuzz.h"

/* The input must not make us open files. */
static void drop_paths(const struct map *entries)
{
    static const char *const fields[] = { "certificate-authority", "client-certificate",
                                          "client-key" };
    size_t cursor = 0;
    for (const struct kubeconfig_entry *entry; (entry = map_next(entries, &cursor));)
        for (size_t i = 0; i < COUNT(fields); i++)
            cJSON_Delete(json_detach((cJSON *)entry->body, fields[i]));
}

static void check(const struct connection *connection)
{
    const struct login *login = &connection->login;
    REQUIRE(*connection->context && *connection->namespace);
    REQUIRE(text_starts(connection->origin, connection->tls ? "https://" : "http://"));
    REQUIRE(!strpbrk(strstr(connection->origin, "//") + 2, "/@?#\\ \r\n"));
    REQUIRE(!connection->insecure || !connection->authority);
    REQUIRE(connection->tls || !(login->token || login->token_file || login->password ||
                                 login->certificate || login->plugin));
    for (size_t i = 0; i < connection->header_count; i++)
        REQUIRE(!strpbrk(connection->headers[i], "\r\n"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kubeconfig config = { 0 };
    struct connection *connection = NULL;
    struct error err = { 0 };
    if (kubeconfig_add(&config, "input", (const char *)data, size, &err)) {
        drop_paths(&config.clusters);
        drop_paths(&config.users);
        kubeconfig_select(&config, &(struct connect_flags){ .service_account = "/dev/null" },
                          &connection, &err);
    }
    kubeconfig_free(&config);
    if (connection)
        check(connection);
    else
        REQUIRE(err.code == ERR_CONNECT && *err.message);
    connection_free(connection);
    return 0;
}
