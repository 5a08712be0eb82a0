#include "api/sys/shell_hook.h"

#include <errno.h>
#include <ev.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/sys/child.h"
#include "api/sys/steady.h"

#define REAP_SECONDS 0.05

enum { LAST_BYTES = 300, CANNOT_EXECUTE = 127 };

struct call {
    struct call *next;
    struct arena arena;
    char **environment;
    FILE *errors; /* a file and not a pipe, so that the command can outlive rolltop */
    millis deadline;
    pid_t pid; /* 0 while it waits its turn */
    bool killed;
};

struct shell_hook {
    struct ev_loop *loop;
    const char *command;
    millis limit;
    shell_hook_problem *problem;
    void *user;
    struct call *calls; /* oldest first */
    size_t count;
    ev_timer reaper;
};

static void call_free(struct call *call)
{
    if (call->errors)
        fclose(call->errors);
    arena_free(&call->arena);
    free(call);
}

/* In a session of its own, it can neither draw on the terminal nor take keys from it. */
static bool start(const struct shell_hook *hook, struct call *call)
{
    if (!(call->errors = tmpfile()))
        return false;
    int errors = fileno(call->errors);
    fcntl(errors, F_SETFD, FD_CLOEXEC);
    call->deadline = steady_now() + hook->limit;
    call->pid = fork();
    if (call->pid)
        return call->pid > 0;
    child_reset_signals();
    setsid();
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0 &&
        dup2(errors, STDERR_FILENO) >= 0)
        execle("/bin/sh", "sh", "-c", hook->command, (char *)NULL, call->environment);
    _exit(CANNOT_EXECUTE);
}

static const char *last_words(struct call *call)
{
    char *text = arena_array(&call->arena, LAST_BYTES + 1, 1);
    off_t size = lseek(fileno(call->errors), 0, SEEK_END);
    ssize_t len = pread(fileno(call->errors), text, LAST_BYTES, MAX(size - LAST_BYTES, 0));
    while (len > 0 && text[len - 1] == '\n')
        text[--len] = '\0';
    const char *line = strrchr(text, '\n');
    return *text ? arena_printf(&call->arena, ": %s", line ? line + 1 : text) : "";
}

/* False while it runs. */
static bool reap(const struct shell_hook *hook, struct call *call, const char **problem)
{
    int status = 0;
    if (!waitpid(call->pid, &status, WNOHANG)) {
        call->killed |= steady_now() >= call->deadline && !kill(-call->pid, SIGKILL);
        return false;
    }
    if (call->killed)
        *problem = arena_printf(&call->arena, "was stopped after %s", chrono_age(hook->limit).text);
    else if (WIFSIGNALED(status))
        *problem = arena_printf(&call->arena, "was ended by signal %d", WTERMSIG(status));
    else if (WEXITSTATUS(status))
        *problem =
            arena_printf(&call->arena, "exited with %d%s", WEXITSTATUS(status), last_words(call));
    return true;
}

static void on_reaper(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct shell_hook *hook = timer->data;
    struct call **link = &hook->calls;
    for (int running = 0; *link && running < SHELL_HOOK_MOST_RUNNING;) {
        struct call *call = *link;
        const char *problem = NULL;
        if (!call->pid && !start(hook, call))
            problem = arena_printf(&call->arena, "could not be started: %s", strerror(errno));
        else if (!reap(hook, call, &problem)) {
            running++;
            link = &call->next;
            continue;
        }
        if (problem)
            hook->problem(hook->user, problem);
        *link = call->next;
        hook->count--;
        call_free(call);
    }
    if (!hook->calls)
        ev_timer_stop(loop, timer);
}

struct shell_hook *shell_hook_new(struct ev_loop *loop, const char *command, millis limit,
                                  shell_hook_problem *problem, void *user)
{
    struct shell_hook *hook = xmalloc(sizeof *hook);
    *hook = (struct shell_hook){ loop, command, limit, problem, .user = user };
    ev_timer_init(&hook->reaper, on_reaper, 0, REAP_SECONDS);
    hook->reaper.data = hook;
    return hook;
}

void shell_hook_run(struct shell_hook *hook, const char *const *pairs)
{
    if (hook->count == SHELL_HOOK_MOST_RUNNING + SHELL_HOOK_MOST_WAITING) {
        hook->problem(hook->user, "was left out for a change, because too many runs are waiting");
        return;
    }
    struct call *call = xcalloc(1, sizeof *call), **link = &hook->calls;
    const char **copies = NULL;
    size_t count = 0;
    do
        *ARENA_PUSH(&call->arena, copies, count) = arena_strdup(&call->arena, *pairs);
    while (*pairs++);
    call->environment = child_environment(&call->arena, copies, NULL);
    while (*link)
        link = &(*link)->next;
    *link = call;
    hook->count++;
    ev_timer_start(hook->loop, &hook->reaper);
}

size_t shell_hook_free(struct shell_hook *hook)
{
    size_t waiting = 0;
    if (!hook)
        return 0;
    ev_timer_stop(hook->loop, &hook->reaper);
    for (struct call *call = hook->calls, *next; call; call = next) {
        next = call->next;
        waiting += !call->pid;
        call_free(call);
    }
    free(hook);
    return waiting;
}
