#include "tui/term/rescue.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const int fatal_signals[] = { SIGSEGV, SIGBUS,  SIGABRT, SIGFPE,  SIGILL,  SIGSYS,
                                     SIGTRAP, SIGQUIT, SIGXCPU, SIGUSR1, SIGUSR2, SIGALRM };
#define FATAL_SIGNALS (sizeof fatal_signals / sizeof fatal_signals[0])

/* A signal handler takes no argument, so this has to be global. */
static struct {
    volatile sig_atomic_t armed;
    int fd;
    struct termios modes;
    char sequence[256];
    size_t sequence_len;
    struct sigaction previous[FATAL_SIGNALS];
    stack_t previous_stack;
    char stack[1 << 16]; /* for when the crash is a stack overflow */
} rescue;

static void restore_handlers(void)
{
    for (size_t i = 0; i < FATAL_SIGNALS; i++)
        sigaction(fatal_signals[i], &rescue.previous[i], NULL);
}

static void on_fatal_signal(int number)
{
    if (rescue.armed) {
        rescue.armed = 0;
        ssize_t written = write(STDOUT_FILENO, rescue.sequence, rescue.sequence_len);
        (void)written; /* nothing more could be done about a failure */
        tcsetattr(rescue.fd, TCSAFLUSH, &rescue.modes);
    }
    restore_handlers();
    raise(number);
}

void rescue_install(int fd, const struct termios *modes, const char *sequence)
{
    rescue.fd = fd;
    rescue.modes = *modes;
    snprintf(rescue.sequence, sizeof rescue.sequence, "%s", sequence);
    rescue.sequence_len = strlen(rescue.sequence);

    stack_t stack = { .ss_sp = rescue.stack, .ss_size = sizeof rescue.stack };
    sigaltstack(&stack, &rescue.previous_stack);
    struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK };
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < FATAL_SIGNALS; i++) {
        sigaction(fatal_signals[i], NULL, &rescue.previous[i]);
        if (rescue.previous[i].sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &action, NULL);
    }
}

void rescue_arm(bool armed)
{
    rescue.armed = armed;
}

void rescue_remove(void)
{
    rescue.armed = 0;
    restore_handlers();
    sigaltstack(&rescue.previous_stack, NULL);
}
