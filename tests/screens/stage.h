/*
 * The screen on a stage: a real store, workload list and views, behind a session that the test
 * controls. This defines every function of api/ that tui/ calls, so the linker leaves the real ones
 * out.
 */
#ifndef TESTS_SCREENS_STAGE_H
#define TESTS_SCREENS_STAGE_H

#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "api/session/log_stream.h"
#include "api/session/replay.h"
#include "api/session/runner.h"
#include "core/base/text.h"
#include "core/kinds/deployment.h"
#include "core/ops/action/action.h"
#include "tui/screen/screen.h"

/* NOLINTBEGIN(misc-definitions-in-headers) */

struct replay {
    struct replay_position position;
};

struct run {
    struct run_handler handler;
    int started, confirmed, cancelled;
};

struct log_stream {
    struct log_handler handler;
    char request[256]; /* "POD CONTAINER current|previous" */
    bool open;
};

struct session {
    struct store *store;
    struct workload_list *workloads;
    struct scope scope;
    struct health health;
    millis now;
    bool read_only;
    char context[64], namespace[64];
    struct replay replay;
    struct run run;
    struct log_stream log;
    void (*amend)(struct rollout_view *view); /* gives views what other kinds would */

    struct screen *screen;
    struct canvas canvas;
    int width, height;
    bool ascii;
    millis steady;
    millis lasts; /* what the last drawing returned */
    char *text;   /* the last drawing */
    struct arena arena;
};

/* What the screen last asked for. Its strings are in `asked_text`. */
static struct action_request asked;
static char asked_text[256];

struct operation *action_new(const struct action_request *request)
{
    asked = *request;
    snprintf(asked_text, sizeof asked_text, "%s %s/%s%s%s", request->action->name,
             request->namespace, request->name, request->image_count ? " " : "",
             request->image_count ? request->images[0] : "");
    return xcalloc(1, sizeof(struct operation));
}

struct run *run_start(struct session *session, struct operation *operation,
                      const struct run_handler *handler)
{
    free(operation);
    session->run.handler = *handler;
    session->run.started++;
    return &session->run;
}

void run_confirm(struct run *run)
{
    run->confirmed++;
}

void run_cancel(struct run *run)
{
    run->cancelled++;
}

struct log_stream *log_stream_open(struct session *session, const struct log_request *request,
                                   const struct log_handler *handler, struct error *err)
{
    (void)err;
    assert_false(session->log.open);
    session->log = (struct log_stream){ .handler = *handler, .open = true };
    snprintf(session->log.request, sizeof session->log.request, "%s %s %s", request->pod,
             request->container, request->previous ? "previous" : "current");
    return &session->log;
}

void log_stream_close(struct log_stream *stream)
{
    stream->open = false;
}

struct replay_position replay_position(const struct replay *replay)
{
    return replay->position;
}

void replay_play(struct replay *replay, bool playing)
{
    replay->position.playing = playing;
}

void replay_set_speed(struct replay *replay, double speed)
{
    replay->position.speed = speed;
}

void replay_step(struct replay *replay, int direction)
{
    replay->position.now += direction * SECOND;
}

void replay_seek(struct replay *replay, millis moment)
{
    replay->position.now = MAX(replay->position.start, MIN(moment, replay->position.end));
}

struct replay *session_replay(const struct session *session)
{
    return session->health.link == LINK_FILE ? (struct replay *)&session->replay : NULL;
}

bool session_switch_namespace(struct session *session, const char *namespace, struct error *err)
{
    (void)err;
    snprintf(session->namespace, sizeof session->namespace, "%s", text_or(namespace, ""));
    return true;
}

bool session_switch_context(struct session *session, const char *context, struct error *err)
{
    (void)err;
    snprintf(session->context, sizeof session->context, "%s", context);
    return true;
}

bool session_contexts(const struct session *session, char ***names, size_t *count,
                      struct error *err)
{
    static const char *const known[] = { "prod-eu", "staging", "staging-2" };
    (void)session, (void)err;
    *count = COUNT(known);
    *names = xcalloc(*count, sizeof **names);
    for (size_t i = 0; i < *count; i++)
        (*names)[i] = xstrdup(known[i]);
    return true;
}

const char *session_context(const struct session *session)
{
    return session->context;
}

const char *session_namespace(const struct session *session)
{
    return text_or(session->namespace, NULL);
}

bool session_narrowed(const struct session *session)
{
    (void)session;
    return false;
}

bool session_read_only(const struct session *session)
{
    return session->read_only;
}

millis session_now(const struct session *session)
{
    return session->now;
}

struct health session_health(struct session *session)
{
    return session->health;
}

const struct store *session_store(const struct session *session)
{
    return session->store;
}

const struct workload_list *session_workloads(const struct session *session)
{
    return session->workloads;
}

struct rollout_view *session_view(struct session *session, const char *uid, struct arena *arena)
{
    struct rollout_view *view = workload_list_view(session->workloads, uid, arena, session->now);
    if (view && session->amend)
        session->amend(view);
    return view;
}

void session_want(struct session *session, const struct resource *resource)
{
    (void)session, (void)resource;
}

bool session_settled(const struct session *session)
{
    return !session->health.loading;
}

/* NOLINTEND(misc-definitions-in-headers) */

/* Adds an object, written with ' for ". */
PRINTF_LIKE(3, 4)
static inline void put(struct session *stage, const struct resource *resource, const char *format,
                       ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(&stage->arena, format, args);
    va_end(args);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    struct error err;
    assert_true(store_put(stage->store, resource, text, strlen(text), &err));
}

static inline const char *draw(struct session *stage)
{
    while (workload_list_refresh(stage->workloads, stage->now, SIZE_MAX))
        ;
    canvas_reset(&stage->canvas, stage->width, stage->height, stage->ascii);
    stage->lasts = screen_draw(stage->screen, &stage->canvas, stage->steady);
    free(stage->text);
    return stage->text = canvas_dump(&stage->canvas);
}

static inline void deliver(void *user, const struct input *input)
{
    struct session *stage = user;
    screen_input(stage->screen, input);
    draw(stage);
}

/* Sends bytes as a terminal would, in one read. */
static inline void arrive(struct session *stage, const char *bytes)
{
    struct input_decoder decoder = { 0 };
    input_feed(&decoder, bytes, strlen(bytes), 1, deliver, stage);
    input_flush(&decoder, deliver, stage);
}

/* Types each byte on its own. */
static inline void press(struct session *stage, const char *keys)
{
    for (; *keys; keys++)
        arrive(stage, (char[]){ *keys, '\0' });
}

/* The first line that holds `text`; the test fails if there is none. */
static inline const char *line_with(struct session *stage, const char *text)
{
    const char *all = draw(stage);
    const char *start = strstr(all, text);
    if (!start) {
        fprintf(stderr, "%s", all);
        fail_msg("\"%s\" is not on the screen", text);
        return "";
    }
    while (start > all && start[-1] != '\n')
        start--;
    return arena_strndup(&stage->arena, start, strcspn(start, "\n"));
}

static inline void expect(struct session *stage, const char *text)
{
    line_with(stage, text);
}

static inline void expect_beside(struct session *stage, const char *anchor, const char *text)
{
    if (!strstr(line_with(stage, anchor), text))
        fail_msg("no \"%s\" in \"%s\"", text, line_with(stage, anchor));
}

static inline void expect_no(struct session *stage, const char *text)
{
    if (strstr(draw(stage), text))
        fail_msg("\"%s\" is in \"%s\"", text, line_with(stage, text));
}

/* The cell at which `text` first begins. */
static inline const struct cell *cell_of(struct session *stage, const char *text)
{
    const char *line = line_with(stage, text);
    int row = 0;
    for (const char *at = strstr(stage->text, text); at > stage->text; at--)
        row += at[-1] == '\n';
    int column =
        text_width(arena_strndup(&stage->arena, line, (size_t)(strstr(line, text) - line)));
    return &stage->canvas.cells[row * stage->width + column];
}

static inline void click_on(struct session *stage, const char *text)
{
    int index = (int)(cell_of(stage, text) - stage->canvas.cells);
    arrive(stage, arena_printf(&stage->arena, "\033[<0;%d;%dM", index % stage->width + 1,
                               index / stage->width + 1));
}

static inline void ignore_change(void *user)
{
    (void)user;
}

/* An empty, live namespace at 80x24. */
static inline struct session *stage_open(void)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    struct session *stage = xmalloc(sizeof *stage);
    *stage = (struct session){ .store = store_new(),
                               .health = { .link = LINK_LIVE },
                               .now = chrono_parse_time("2026-03-04T12:00:00Z"),
                               .context = "prod-eu",
                               .namespace = "shop",
                               .width = 80,
                               .height = 24,
                               .steady = SECOND };
    stage->workloads = workload_list_new(stage->store, &stage->scope);
    stage->screen = screen_new(stage, ignore_change, NULL);
    return stage;
}

static inline void stage_load(struct session *stage, const struct resource *resource)
{
    store_list_begin(stage->store, resource);
    store_list_commit(stage->store, resource);
    store_set_sync(stage->store, resource, SYNC_LIVE, NULL);
}

static inline int stage_close(void **state)
{
    struct session *stage = *state;
    screen_free(stage->screen);
    assert_false(stage->log.open);
    workload_list_free(stage->workloads);
    store_free(stage->store);
    canvas_free(&stage->canvas);
    arena_free(&stage->arena);
    free(stage->text);
    free(stage);
    return 0;
}

#endif
