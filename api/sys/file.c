#include "api/sys/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"

enum { CHUNK = 16 << 10 };

const char *file_label(const char *path)
{
    return text_is(path, "-") ? "standard input" : path;
}

/* What is made of a file takes memory too, so the file itself must leave most of it free. */
static size_t affordable(void)
{
    struct rlimit memory;
    bool capped = !getrlimit(RLIMIT_AS, &memory) && memory.rlim_cur != RLIM_INFINITY;
    return capped ? (size_t)MIN(memory.rlim_cur / 6, SIZE_MAX) >> 20 << 20 : SIZE_MAX;
}

static bool too_large(size_t limit, struct error *err)
{
    if (limit >= 1 << 20)
        return error_set(err, ERR_USAGE, "larger than the limit of %zu MiB%s", limit >> 20,
                         limit == affordable() ? ", which is a sixth of `ulimit -v`" : "");
    return error_set(err, ERR_USAGE, "larger than the limit of %zu bytes", limit);
}

static bool read_all(int fd, size_t limit, struct buf *out, struct error *err)
{
    struct stat info;
    if (!fstat(fd, &info) && S_ISREG(info.st_mode) && (uintmax_t)info.st_size > limit)
        return too_large(limit, err);
    buf_add(out, "", 0);
    for (size_t total = 0; total <= limit;) {
        char chunk[CHUNK];
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (!got)
            return true;
        if (got < 0 && errno != EINTR)
            return error_set(err, ERR_USAGE, "%s", strerror(errno));
        if (got > 0) {
            buf_add(out, chunk, (size_t)got);
            total += (size_t)got;
        }
    }
    return too_large(limit, err);
}

bool file_read(const char *path, size_t limit, struct buf *out, struct error *err)
{
    bool standard = text_is(path, "-");
    int fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return error_set(err, ERR_USAGE, "%s: %s", path, strerror(errno));
    bool ok = read_all(fd, MIN(limit, affordable()), out, err);
    if (!standard)
        close(fd);
    return ok || error_wrap(err, "%s", file_label(path));
}
