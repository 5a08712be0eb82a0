#include <ev.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "tui/cli/command.h"
#include "tui/cli/output.h"

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    (void)loop, (void)events;
    *(bool *)watcher->data = true;
}

static void on_time(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    *(bool *)timer->data = true;
}

static void keep_recording(struct invocation *call, millis duration)
{
    static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
    ev_signal signals[COUNT(endings)];
    ev_timer timer = { 0 };
    bool over = false;
    for (size_t i = 0; i < COUNT(endings); i++) {
        ev_signal_init(&signals[i], on_signal, endings[i]);
        signals[i].data = &over;
        ev_signal_start(call->loop, &signals[i]);
    }
    ev_timer_init(&timer, on_time, (double)duration / SECOND, 0);
    timer.data = &over;
    if (duration)
        ev_timer_start(call->loop, &timer);
    print_line("Recording to %s%s", call->options->session.record,
               duration ? "" : ". Press Ctrl-C to stop");
    fflush(stdout);
    while (!over && session_health(call->session).recording)
        ev_run(call->loop, EVRUN_ONCE);
    ev_timer_stop(call->loop, &timer);
    for (size_t i = 0; i < COUNT(endings); i++)
        ev_signal_stop(call->loop, &signals[i]);
}

bool run_record(struct invocation *call)
{
    struct options *options = call->options;
    if (!options->arg_count)
        return error_set(&call->err, ERR_USAGE, "record needs a file to create");
    if (options->session.from)
        return error_set(&call->err, ERR_USAGE, "record needs a cluster, not --from");
    options->session.record = *options->args++;
    options->arg_count--;
    if (!options_done(options, &call->err))
        return false;
    if (!command_load(call)) {
        /* It was made just now and holds nothing, but would be in the way of the next try. */
        if (call->session)
            unlink(options->session.record);
        return false;
    }
    keep_recording(call, options->values[FLAG_DURATION].number);
    struct health health = session_health(call->session);
    return health.recording || error_set(&call->err, ERR_FAILED, "%s", health.notice);
}
