#include "api/sys/stdio_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool stdio_guard_open(struct error *err)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return error_set(err, ERR_USAGE, "descriptor %d is closed, and /dev/null: %s", fd,
                             strerror(errno));
    return true;
}

bool stdio_guard_flush(struct error *err)
{
    /* After an earlier failure, errno is about something else. */
    const char *cause = fflush(stdout) ? strerror(errno) : "a write failed; is the disk full?";
    struct pollfd output = { STDOUT_FILENO, POLLOUT, 0 };
    if (!ferror(stdout) || (poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP)))
        return true;
    return error_set(err, ERR_FAILED, "the output cannot be written: %s", cause);
}
