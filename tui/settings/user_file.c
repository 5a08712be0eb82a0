#include "tui/settings/user_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE_LIMIT ((size_t)1 << 20)

char *user_file_path(const char *relative)
{
    const char *base = getenv("XDG_CONFIG_HOME");
    if (base && base[0] == '/')
        return xasprintf("%s/rolltop/%s", base, relative);
    const char *home = getenv("HOME");
    return home && *home ? xasprintf("%s/.config/rolltop/%s", home, relative) : NULL;
}

bool user_file_read(const char *path, struct buf *out, bool *found, struct error *err)
{
    FILE *file = fopen(path, "rb");
    *found = file != NULL;
    if (!file) {
        return errno == ENOENT || errno == ENOTDIR ||
               error_set(err, ERR_USAGE, "cannot read %s: %s", path, strerror(errno));
    }
    char chunk[4096];
    for (size_t got; out->len <= SIZE_LIMIT && (got = fread(chunk, 1, sizeof chunk, file));)
        buf_add(out, chunk, got);
    bool ok = true;
    if (ferror(file))
        ok = error_set(err, ERR_USAGE, "cannot read %s: %s", path, strerror(errno));
    else if (out->len > SIZE_LIMIT)
        ok = error_set(err, ERR_USAGE, "%s is larger than 1 MiB", path);
    fclose(file);
    return ok;
}
