#include "api/sys/program.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"

const char *program_find(const char *command, struct arena *arena)
{
    if (strchr(command, '/'))
        return access(command, F_OK) ? NULL : command;
    for (const char *path = text_or(getenv("PATH"), ""); *path; path += *path == ':') {
        int len = (int)strcspn(path, ":");
        const char *candidate = arena_printf(arena, "%.*s/%s", len, path, command);
        struct stat info;
        /* Like Go, take nothing from a folder that depends on where we stand. */
        if (*path == '/' && !stat(candidate, &info) && !S_ISDIR(info.st_mode) &&
            !access(candidate, X_OK))
            return candidate;
        path += len;
    }
    return NULL;
}
