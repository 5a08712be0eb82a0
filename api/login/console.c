#include "api/login/console.h"

#include <ev.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "core/base/buf.h"

/* A plugin that prints a warning and ends within this time never takes the screen. */
#define PROMPT_SECONDS 0.3

enum { KEPT_BYTES = 16 << 10 };

struct console {
    struct ev_loop *loop;
    struct terminal_lender lender;
    int master, device;
    char *device_name;
    int terminal; /* the real one while it is borrowed, else -1 */
    struct termios saved;
    struct buf output;
    ev_io from_plugin, from_user;
    ev_timer prompt;
};

/* There is one terminal, however many contexts log in. */
static const struct console *prompting;

static void write_all(int fd, const char *bytes, size_t len)
{
    for (ssize_t sent; len && (sent = write(fd, bytes, len)) > 0; len -= (size_t)sent)
        bytes += sent;
}

static bool take_output(struct console *console)
{
    char bytes[4096];
    ssize_t got = read(console->master, bytes, sizeof bytes);
    if (got <= 0)
        return false;
    buf_add(&console->output, bytes, (size_t)got);
    if (console->output.len > KEPT_BYTES)
        buf_consume(&console->output, console->output.len - KEPT_BYTES);
    if (console->terminal >= 0)
        write_all(console->terminal, bytes, (size_t)got);
    return true;
}

static void on_plugin(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct console *console = watcher->data;
    (void)events;
    if (take_output(console) && console->terminal < 0 && !ev_is_active(&console->prompt)) {
        ev_timer_set(&console->prompt, PROMPT_SECONDS, 0);
        ev_timer_start(loop, &console->prompt);
    }
}

static void on_user(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct console *console = watcher->data;
    char bytes[256];
    ssize_t got = read(console->terminal, bytes, sizeof bytes);
    (void)events;
    if (got > 0)
        write_all(console->master, bytes, (size_t)got);
    else
        ev_io_stop(loop, watcher);
}

/* Echo, line editing and Ctrl-C are now up to the plugin's terminal. */
static void pass_through(struct console *console)
{
    tcgetattr(console->terminal, &console->saved);
    struct termios raw = console->saved;
    raw.c_iflag &= ~(tcflag_t)(ICRNL | INLCR | IGNCR | IXON | ISTRIP);
    raw.c_oflag &= ~(tcflag_t)OPOST;
    raw.c_lflag &= ~(tcflag_t)(ECHO | ICANON | ISIG | IEXTEN);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    tcsetattr(console->terminal, TCSAFLUSH, &raw);
    struct winsize size;
    if (!ioctl(console->terminal, TIOCGWINSZ, &size))
        ioctl(console->master, TIOCSWINSZ, &size);
}

static void on_prompt(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct console *console = timer->data;
    (void)events;
    if (prompting) {
        ev_timer_set(timer, PROMPT_SECONDS, 0);
        ev_timer_start(loop, timer);
        return;
    }
    console->terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (console->terminal < 0)
        return;
    prompting = console;
    console->lender.lend(console->lender.user, true);
    pass_through(console);
    write_all(console->terminal, console->output.data, console->output.len);
    ev_io_set(&console->from_user, console->terminal, EV_READ);
    ev_io_start(loop, &console->from_user);
}

struct console *console_open(struct ev_loop *loop, const struct terminal_lender *lender)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (master < 0)
        return NULL;
    const char *name = !grantpt(master) && !unlockpt(master) ? ptsname(master) : NULL;
    /* Held open to the end, so that the master never reads as hung up. */
    int device = name ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    if (device < 0) {
        close(master);
        return NULL;
    }
    fcntl(master, F_SETFD, FD_CLOEXEC);
    fcntl(master, F_SETFL, O_NONBLOCK);

    struct console *console = xmalloc(sizeof *console);
    *console = (struct console){ .loop = loop,
                                 .lender = *lender,
                                 .master = master,
                                 .device = device,
                                 .device_name = xstrdup(name),
                                 .terminal = -1 };
    ev_io_init(&console->from_plugin, on_plugin, master, EV_READ);
    ev_init(&console->from_user, on_user);
    ev_init(&console->prompt, on_prompt);
    console->from_plugin.data = console->from_user.data = console->prompt.data = console;
    ev_io_start(loop, &console->from_plugin);
    return console;
}

int console_device(const struct console *console)
{
    return console->device;
}

const char *console_device_name(const struct console *console)
{
    return console->device_name;
}

const char *console_output(struct console *console)
{
    /* Bounded, since something that the plugin started may still be writing. */
    for (int i = 0; i < 64 && take_output(console); i++)
        continue;
    return buf_text(&console->output);
}

bool console_was_shown(const struct console *console)
{
    return console->terminal >= 0;
}

void console_close(struct console *console)
{
    if (!console)
        return;
    ev_io_stop(console->loop, &console->from_plugin);
    ev_io_stop(console->loop, &console->from_user);
    ev_timer_stop(console->loop, &console->prompt);
    if (console->terminal >= 0) {
        /* Flushed, so that the rest of a password cannot be taken for keys. */
        tcsetattr(console->terminal, TCSAFLUSH, &console->saved);
        close(console->terminal);
        prompting = NULL;
        console->lender.lend(console->lender.user, false);
    }
    close(console->device);
    close(console->master);
    buf_free(&console->output);
    free(console->device_name);
    free(console);
}
