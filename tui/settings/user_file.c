#include "tui/settings/user_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/sys/file.h"

#define SIZE_LIMIT ((size_t)1 << 20)

char *user_file_path(const char *relative)
{
    const char *base = getenv("XDG_CONFIG_HOME");
    if (base && base[0] == '/')
        return xasprintf("%s/rolltop/%s", base, relative);
    const char *home = getenv("HOME");
    return home && *home ? xasprintf("%s/.config/rolltop/%s", home, relative) : NULL;
}

/* The file may well exist, on a disk that is not mounted or in a folder that has moved. */
static bool check_links(const char *path, struct error *err)
{
    char *part = xstrdup(path);
    struct stat info;
    for (char *slash; lstat(part, &info) && (slash = strrchr(part, '/'));)
        *slash = '\0';
    bool ok = lstat(part, &info) || !stat(part, &info) ||
              error_set(err, ERR_USAGE, "%s is a link to something that does not exist", part);
    free(part);
    return ok;
}

bool user_file_read(const char *path, struct buf *out, bool *found, struct error *err)
{
    *found = !access(path, F_OK) || (errno != ENOENT && errno != ENOTDIR);
    if (!*found)
        return check_links(path, err);
    return file_read(path, SIZE_LIMIT, out, err);
}
