#include "api/login/plugin.h"

#include <errno.h>
#include <ev.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/login/console.h"
#include "api/login/kuberc.h"
#include "api/sys/child.h"
#include "api/sys/program.h"
#include "core/base/text.h"
#include "core/json/json.h"

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+=_-.~"
#define REAP_SECONDS 0.01
/* One that takes longer no longer holds up those that wait. */
#define TURN_SECONDS 2.0

enum { SECRET_LENGTH = 32, CANNOT_EXECUTE = 127 };

struct plugin {
    struct ev_loop *loop;
    const struct plugin_spec *spec;
    struct terminal_lender lender;
    plugin_done *done;
    void *user;
    struct arena arena;
    struct console *console; /* only with a lender */
    pid_t pid;               /* 0 once reaped */
    struct buf output;
    ev_io reader;
    ev_child child;
    ev_timer reaper, deadline;
    const char *program;
    ev_timer turn;       /* while it counts among those that run */
    struct plugin *next; /* in the queue */
};

/* Fifty contexts must not start fifty plugins at once, each a hundred MiB of Python. */
static struct plugin *queue;
static int running;

static const char *exec_info(const struct plugin_spec *spec, bool interactive, struct arena *arena)
{
    return arena_printf(arena,
                        "KUBERNETES_EXEC_INFO={\"kind\":\"ExecCredential\",\"apiVersion\":\"%s\","
                        "\"spec\":{%s%s%s\"interactive\":%s}}",
                        spec->api_version, spec->cluster_json ? "\"cluster\":" : "",
                        text_or(spec->cluster_json, ""), spec->cluster_json ? "," : "",
                        interactive ? "true" : "false");
}

/* In the child, where libcurl's threads leave only async-signal-safe calls. */
static _Noreturn void become_plugin(const struct plugin *plugin, const char *program, char **env,
                                    bool interactive, int output)
{
    child_reset_signals();
    if (plugin->console) {
        setsid();
        /* Opening it in a new session makes it the plugin's /dev/tty. */
        (void)open(console_device_name(plugin->console), O_RDWR | O_CLOEXEC);
        dup2(console_device(plugin->console), STDIN_FILENO);
        dup2(console_device(plugin->console), STDERR_FILENO);
    }
    if (!interactive)
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    execve(program, (char **)plugin->spec->argv, env);
    _exit(CANNOT_EXECUTE);
}

/* The last line of what the plugin said, less any word that is long enough to be a secret. */
static const char *last_words(const char *output, struct arena *arena)
{
    const char *end = output + strlen(output);
    while (end > output && strchr(" \t\r\n", end[-1]))
        end--;
    const char *start = end;
    while (start > output && start[-1] != '\n')
        start--;
    struct buf words = { 0 };
    while (start < end) {
        size_t len = MAX(strspn(start, WORD_CHARACTERS), 1);
        if (len >= SECRET_LENGTH)
            buf_puts(&words, "[hidden]");
        else
            buf_add(&words, start, len);
        start += len;
    }
    return arena_adopt(arena, &words);
}

/* Returns what is wrong with the output, or NULL. */
static const char *read_credential(struct plugin *plugin, struct plugin_result *result)
{
    const char *version = plugin->spec->api_version;
    const cJSON *reply = json_parse_in(&plugin->arena, plugin->output.data, plugin->output.len);
    if (!cJSON_IsObject(reply))
        return plugin->output.len ? "printed something that is not JSON" : "printed nothing";
    if (!text_is(text_or(json_string(reply, "kind"), "ExecCredential"), "ExecCredential") ||
        !text_is(json_string(reply, "apiVersion"), version))
        return arena_printf(&plugin->arena, "did not print an ExecCredential of %s", version);
    result->token = text_or(json_string(reply, "status.token"), NULL);
    result->certificate = text_or(json_string(reply, "status.clientCertificateData"), NULL);
    result->key = text_or(json_string(reply, "status.clientKeyData"), NULL);
    result->expires = json_time(reply, "status.expirationTimestamp");
    if (!result->certificate != !result->key)
        return "gave a certificate without its key, or a key without its certificate";
    return result->token || result->certificate ? NULL : "gave neither a token nor a certificate";
}

static struct plugin **place_in_queue(const struct plugin *plugin)
{
    struct plugin **link = &queue;
    while (*link && *link != plugin)
        link = &(*link)->next;
    return link;
}

static void call_next(void)
{
    if (queue && running < PLUGIN_MOST_AT_ONCE)
        ev_feed_event(queue->loop, &queue->turn, EV_TIMER);
}

static void give_way(struct plugin *plugin)
{
    struct plugin **link = place_in_queue(plugin);
    if (*link)
        *link = plugin->next;
    running -= ev_is_active(&plugin->turn) ? 1 : 0;
    ev_timer_stop(plugin->loop, &plugin->turn);
    call_next();
}

static void plugin_stop(struct plugin *plugin)
{
    give_way(plugin);
    ev_io_stop(plugin->loop, &plugin->reader);
    ev_child_stop(plugin->loop, &plugin->child);
    ev_timer_stop(plugin->loop, &plugin->reaper);
    ev_timer_stop(plugin->loop, &plugin->deadline);
    /* The pid is ours to signal only while it has not been reaped, by libev either. */
    if (plugin->pid > 0 && !waitpid(plugin->pid, NULL, WNOHANG)) {
        if (plugin->console)
            kill(-plugin->pid, SIGKILL);
        kill(plugin->pid, SIGKILL);
        waitpid(plugin->pid, NULL, 0);
    }
    plugin->pid = 0;
    console_close(plugin->console);
    plugin->console = NULL;
}

void plugin_cancel(struct plugin *plugin)
{
    if (!plugin)
        return;
    plugin_stop(plugin);
    if (plugin->reader.fd >= 0)
        close(plugin->reader.fd);
    buf_free(&plugin->output);
    arena_free(&plugin->arena);
    free(plugin);
}

static void finish(struct plugin *plugin, const char *problem)
{
    struct plugin_result result = { 0 };
    const char *said = "";
    if (plugin->console) {
        said = last_words(console_output(plugin->console), &plugin->arena);
        result.prompted = console_was_shown(plugin->console);
    }
    problem = problem ? problem : read_credential(plugin, &result);
    if (problem)
        result.failure = arena_printf(&plugin->arena, "the credential plugin %s %s%s%s",
                                      plugin->spec->argv[0], problem, *said ? ": " : "", said);
    plugin_stop(plugin);
    plugin->done(plugin->user, &result);
    plugin_cancel(plugin);
}

/* Returns what is wrong, or NULL. */
static const char *take_output(struct plugin *plugin)
{
    while (plugin->output.len <= PLUGIN_MAX_BYTES) {
        char bytes[4096];
        ssize_t got = read(plugin->reader.fd, bytes, sizeof bytes);
        if (!got)
            ev_io_stop(plugin->loop, &plugin->reader);
        if (got <= 0)
            return NULL;
        buf_add(&plugin->output, bytes, (size_t)got);
    }
    return arena_printf(&plugin->arena, "printed more than the limit of %d MiB",
                        PLUGIN_MAX_BYTES >> 20);
}

static void on_output(struct ev_loop *loop, ev_io *watcher, int events)
{
    const char *problem = take_output(watcher->data);
    (void)loop, (void)events;
    if (problem)
        finish(watcher->data, problem);
}

/* The exit ends the run, not the end of the pipe, which a browser that it opened may hold. */
static void exited(struct plugin *plugin, int status)
{
    const char *problem = take_output(plugin);
    plugin->pid = 0;
    if (WIFSIGNALED(status))
        problem = arena_printf(&plugin->arena, "was ended by signal %d", WTERMSIG(status));
    else if (WEXITSTATUS(status))
        problem = arena_printf(&plugin->arena, "failed with exit code %d", WEXITSTATUS(status));
    finish(plugin, problem);
}

static void on_child(struct ev_loop *loop, ev_child *watcher, int events)
{
    (void)loop, (void)events;
    exited(watcher->data, watcher->rstatus);
}

static void on_reaper(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct plugin *plugin = timer->data;
    int status = 0;
    (void)loop, (void)events;
    if (waitpid(plugin->pid, &status, WNOHANG))
        exited(plugin, status);
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct plugin *plugin = timer->data;
    (void)loop, (void)events;
    finish(plugin,
           arena_printf(&plugin->arena, "gave no answer in %d minutes", PLUGIN_MAX_SECONDS / 60));
}

static void watch(struct plugin *plugin)
{
    ev_child_init(&plugin->child, on_child, plugin->pid, 0);
    ev_timer_init(&plugin->reaper, on_reaper, REAP_SECONDS, REAP_SECONDS);
    ev_timer_init(&plugin->deadline, on_deadline, PLUGIN_MAX_SECONDS, 0);
    plugin->reader.data = plugin->child.data = plugin;
    plugin->reaper.data = plugin->deadline.data = plugin;
    ev_io_start(plugin->loop, &plugin->reader);
    ev_timer_start(plugin->loop, &plugin->deadline);
    /* The default loop reaps every child itself, and no other loop can watch one. */
    if (ev_is_default_loop(plugin->loop))
        ev_child_start(plugin->loop, &plugin->child);
    else
        ev_timer_start(plugin->loop, &plugin->reaper);
}

static bool launch(struct plugin *plugin, const char *program, bool interactive, struct error *err)
{
    const char *request[] = { exec_info(plugin->spec, interactive, &plugin->arena), NULL };
    char **env = child_environment(&plugin->arena, plugin->spec->env, request);
    int ends[2];
    if (access(program, X_OK) || pipe(ends))
        return error_set(err, ERR_CONNECT, "cannot be run: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    ev_io_set(&plugin->reader, ends[0], EV_READ);
    plugin->pid = fork();
    if (!plugin->pid)
        become_plugin(plugin, program, env, interactive, ends[1]);
    bool ok = plugin->pid > 0 || error_set(err, ERR_CONNECT, "cannot be run: %s", strerror(errno));
    close(ends[1]);
    return ok;
}

static bool not_found(const struct plugin_spec *spec, struct error *err)
{
    struct buf hint = { 0 };
    for (const char *at = text_or(spec->install_hint, ""); *(at += strspn(at, " \t\r\n"));) {
        int len = (int)strcspn(at, " \t\r\n");
        buf_printf(&hint, "%s%.*s", hint.len ? " " : ": ", len, at);
        at += len;
    }
    error_set(err, ERR_CONNECT, "was not found%s", buf_text(&hint));
    buf_free(&hint);
    return false;
}

static bool begin(struct plugin *plugin, struct error *err)
{
    const struct plugin_spec *spec = plugin->spec;
    if (plugin->lender.lend)
        plugin->console = console_open(plugin->loop, &plugin->lender);
    bool terminal = plugin->lender.lend ? plugin->console != NULL : isatty(STDIN_FILENO);
    if (!terminal && spec->interaction == PLUGIN_ALWAYS_ASKS)
        return error_set(err, ERR_CONNECT, "needs a terminal, since its interactiveMode is Always");
    if (!launch(plugin, plugin->program, terminal && spec->interaction != PLUGIN_NEVER_ASKS, err))
        return false;
    running++;
    ev_timer_start(plugin->loop, &plugin->turn);
    watch(plugin);
    return true;
}

/* Its turn has come, or has run out. */
static void on_turn(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct plugin *plugin = timer->data;
    struct error err;
    (void)loop, (void)events;
    if (plugin != queue) {
        give_way(plugin);
    } else if (running < PLUGIN_MOST_AT_ONCE) {
        queue = plugin->next;
        if (!begin(plugin, &err))
            finish(plugin, err.message);
        call_next();
    }
}

static bool prepare(struct plugin *plugin, struct error *err)
{
    const struct plugin_spec *spec = plugin->spec;
    if (!kuberc_allows(spec->kuberc, spec->argv[0], err))
        return false;
    plugin->program = program_find(spec->argv[0], &plugin->arena);
    if (!plugin->program)
        return not_found(spec, err);
    if (!queue && running < PLUGIN_MOST_AT_ONCE)
        return begin(plugin, err);
    *place_in_queue(plugin) = plugin;
    return true;
}

struct plugin *plugin_start(struct ev_loop *loop, const struct plugin_spec *spec,
                            const struct terminal_lender *lender, plugin_done *done, void *user,
                            struct error *err)
{
    struct plugin *plugin = xmalloc(sizeof *plugin);
    *plugin = (struct plugin){
        .loop = loop, .spec = spec, .lender = *lender, .done = done, .user = user
    };
    ev_io_init(&plugin->reader, on_output, -1, EV_READ);
    ev_timer_init(&plugin->turn, on_turn, TURN_SECONDS, TURN_SECONDS);
    plugin->turn.data = plugin;
    if (prepare(plugin, err))
        return plugin;
    plugin_cancel(plugin);
    error_set(err, ERR_CONNECT, "the credential plugin %s %s", spec->argv[0], err->message);
    return NULL;
}
