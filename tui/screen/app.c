#include "tui/screen/app.h"

#include <ev.h>
#include <stdlib.h>

#include "api/sys/steady.h"
#include "core/base/text.h"
#include "tui/screen/announcer.h"
#include "tui/screen/dialogs/quit.h"
#include "tui/screen/screen.h"
#include "tui/settings/config.h"
#include "tui/term/terminal.h"

/* A change is painted at once, unless the last painting was more recent than this. */
#define PAINT_INTERVAL ((millis)50)
#define SIGNAL_EXIT 128

struct app {
    struct ev_loop *loop;
    struct session *session;
    const struct app_options *options;
    struct terminal *terminal;
    struct screen *screen;
    struct announcer announcer;
    struct canvas canvas;
    char *themed_for; /* the context whose theme is in use */

    millis painted;
    millis due;       /* when `timer` fires, or 0 */
    bool dirty;       /* paint before the loop next sleeps */
    bool key_undrawn; /* a key came since the last painting */
    ev_timer timer;
    ev_prepare painter;
    int exit_code;
};

static bool choose_theme(const struct app *app, struct theme *theme, struct error *err)
{
    const struct config *config = app->options->config;
    const char *context = session_context(app->session);
    const char *name = text_or(app->options->theme, getenv("ROLLTOP_THEME"));
    name = text_or(name, text_or(config_theme(config, context), "default"));
    bool ok = theme_load(name, theme, err);
    if (!ok)
        theme_builtin("default", theme);
    struct colour header;
    if (colour_parse(text_or(config_header(config, context), "default"), &header))
        theme_tint_header(theme, header);
    return ok;
}

static void follow_context(struct app *app)
{
    if (text_is(app->themed_for, session_context(app->session)))
        return;
    xreplace(&app->themed_for, session_context(app->session));
    struct theme theme;
    struct error err;
    if (!choose_theme(app, &theme, &err))
        screen_notify(app->screen, PAINT_ERROR, "%s", err.message);
    terminal_set_theme(app->terminal, &theme);
}

static void wake_after(struct app *app, millis now, millis delay)
{
    ev_timer_stop(app->loop, &app->timer);
    app->due = delay ? now + delay : 0;
    if (!delay)
        return;
    ev_now_update(app->loop);
    ev_timer_set(&app->timer, (double)delay / SECOND, 0);
    ev_timer_start(app->loop, &app->timer);
}

static millis draw(struct app *app)
{
    terminal_prepare(app->terminal, &app->canvas);
    return screen_draw(app->screen, &app->canvas, steady_now());
}

static void on_prepare(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    (void)events;
    struct app *app = watcher->data;
    if (app->screen->quit) {
        ev_break(loop, EVBREAK_ALL);
        return;
    }
    if (!app->dirty)
        return;
    app->dirty = false;
    app->key_undrawn = false;
    follow_context(app);
    millis lasts = draw(app);
    terminal_show(app->terminal, &app->canvas);
    app->painted = steady_now();
    bool alert = config_notify(app->options->config, session_context(app->session));
    lasts = chrono_sooner(lasts, announcer_look(&app->announcer, app->painted, alert));
    wake_after(app, app->painted, lasts ? MAX(lasts, PAINT_INTERVAL) : 0);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct app *app = timer->data;
    app->due = 0;
    app->dirty = true;
}

static void on_changed(void *user)
{
    struct app *app = user;
    millis now = steady_now();
    millis allowed = app->painted + PAINT_INTERVAL;
    if (now >= allowed)
        app->dirty = true;
    else if (!app->due || app->due > allowed)
        wake_after(app, now, allowed - now);
}

static void on_redraw(void *user)
{
    struct app *app = user;
    app->dirty = true;
}

static void on_input(void *user, const struct input *input)
{
    struct app *app = user;
    if (app->screen->quit)
        return;
    /* Keys act on what was last drawn, so one that follows another in the same read needs a fresh
     * drawing. Text needs none, which keeps a long paste quick. */
    if (app->key_undrawn && (input->origin == INPUT_TYPED || input->key == INPUT_ENTER))
        draw(app);
    app->screen->now = steady_now();
    screen_input(app->screen, input);
    if (app->screen->clipboard)
        terminal_copy(app->terminal, app->screen->clipboard);
    xreplace(&app->screen->clipboard, NULL);
    app->dirty = app->key_undrawn = true;
}

static void on_end(void *user, int signal)
{
    struct app *app = user;
    app->exit_code = SIGNAL_EXIT + signal;
    ev_break(app->loop, EVBREAK_ALL);
}

static void on_lend(void *user, bool lend)
{
    struct app *app = user;
    if (lend)
        terminal_lend(app->terminal);
    else
        terminal_reclaim(app->terminal);
}

static void on_hook_problem(void *user, const char *problem)
{
    struct app *app = user;
    screen_notify(app->screen, PAINT_ERROR, "The --on-change command %s", problem);
    app->dirty = true;
}

int app_run(struct ev_loop *loop, struct session *session, const struct app_options *options,
            struct error *err)
{
    struct app app = { .loop = loop, .session = session, .options = options, .dirty = true };
    struct terminal_hooks hooks = { on_input, on_redraw, on_end, &app };
    struct theme theme;
    if (!choose_theme(&app, &theme, err) || !terminal_open(loop, &hooks, &app.terminal, err))
        return (int)err->code;
    terminal_set_theme(app.terminal, &theme);
    app.themed_for = xstrdup(session_context(session));
    app.screen = screen_new(session, on_changed, &app);
    app.announcer = (struct announcer){ app.screen, .terminal = app.terminal };
    if (options->on_change)
        app.announcer.hook =
            shell_hook_new(loop, options->on_change, SHELL_HOOK_TIME_LIMIT, on_hook_problem, &app);
    session_listen(session, &(struct session_listener){ on_changed, on_lend, &app });

    ev_timer_init(&app.timer, on_timer, 0, 0);
    ev_prepare_init(&app.painter, on_prepare);
    /* Last, so that it paints what the session's own end-of-turn work has changed. */
    ev_set_priority(&app.painter, EV_MINPRI);
    app.timer.data = app.painter.data = &app;
    ev_prepare_start(loop, &app.painter);
    ev_run(loop, 0);

    ev_prepare_stop(loop, &app.painter);
    ev_timer_stop(loop, &app.timer);
    session_listen(session, &(struct session_listener){ 0 });
    terminal_close(app.terminal);
    quit_tell(app.screen, options->say);
    if (shell_hook_free(app.announcer.hook))
        options->say(true, "the --on-change command was not run for the last changes");
    announcer_free(&app.announcer);
    screen_free(app.screen);
    canvas_free(&app.canvas);
    free(app.themed_for);
    *err = (struct error){ 0 };
    return app.exit_code;
}
