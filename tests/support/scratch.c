#include "tests/support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"

struct scratch {
    char *folder, *before;
};

int scratch_enter(void **state)
{
    static const char *const variables[] = {
        "KUBECONFIG",
        "KUBERC",
        "KUBECTL_KUBERC",
        "KUBERNETES_SERVICE_HOST",
        "KUBERNETES_SERVICE_PORT",
        "POD_NAMESPACE",
        "HTTPS_PROXY",
        "https_proxy",
        "HTTP_PROXY",
        "http_proxy",
        "NO_PROXY",
        "no_proxy",
    };
    for (size_t i = 0; i < COUNT(variables); i++)
        unsetenv(variables[i]);
    struct scratch *scratch = xmalloc(sizeof *scratch);
    scratch->folder = xasprintf("%s/rolltop-XXXXXX", text_or(getenv("TMPDIR"), "/tmp"));
    scratch->before = realpath(".", NULL);
    *state = scratch;
    return !mkdtemp(scratch->folder) || chdir(scratch->folder) ||
           setenv("HOME", scratch->folder, 1);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

int scratch_leave(void **state)
{
    struct scratch *scratch = *state;
    int failed =
        chdir(scratch->before) || nftw(scratch->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(scratch->folder);
    free(scratch->before);
    free(scratch);
    return failed;
}

void scratch_write(const char *path, const char *text)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *folder = xstrndup(path, (size_t)(slash - path));
        mkdir(folder, 0700);
        free(folder);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(chmod(path, 0700), 0);
}
