#include "tests/screens/stage.h"

#include <locale.h>

void put(struct session *stage, const struct resource *resource, const char *format, ...)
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

const char *draw(struct session *stage)
{
    while (workload_list_refresh(stage->workloads, stage->now, SIZE_MAX))
        ;
    canvas_reset(&stage->canvas, stage->width, stage->height, stage->ascii);
    stage->lasts = screen_draw(stage->screen, &stage->canvas, stage->steady);
    free(stage->text);
    return stage->text = canvas_dump(&stage->canvas);
}

static void deliver(void *user, const struct input *input)
{
    struct session *stage = user;
    stage->screen->now = stage->steady;
    screen_input(stage->screen, input);
    draw(stage);
}

void arrive(struct session *stage, const char *bytes)
{
    struct input_decoder decoder = { 0 };
    input_feed(&decoder, bytes, strlen(bytes), 1, deliver, stage);
    input_flush(&decoder, deliver, stage);
}

void press(struct session *stage, const char *keys)
{
    for (; *keys; keys++)
        arrive(stage, (char[]){ *keys, '\0' });
}

const char *line_with(struct session *stage, const char *text)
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

void expect(struct session *stage, const char *text)
{
    line_with(stage, text);
}

void expect_beside(struct session *stage, const char *anchor, const char *text)
{
    if (!strstr(line_with(stage, anchor), text))
        fail_msg("no \"%s\" in \"%s\"", text, line_with(stage, anchor));
}

void expect_no(struct session *stage, const char *text)
{
    if (strstr(draw(stage), text))
        fail_msg("\"%s\" is in \"%s\"", text, line_with(stage, text));
}

const struct cell *cell_of(struct session *stage, const char *text)
{
    const char *line = line_with(stage, text);
    int row = 0;
    for (const char *at = strstr(stage->text, text); at > stage->text; at--)
        row += at[-1] == '\n';
    int column =
        text_width(arena_strndup(&stage->arena, line, (size_t)(strstr(line, text) - line)));
    return &stage->canvas.cells[row * stage->width + column];
}

void click_on(struct session *stage, const char *text)
{
    int index = (int)(cell_of(stage, text) - stage->canvas.cells);
    arrive(stage, arena_printf(&stage->arena, "\033[<0;%d;%dM", index % stage->width + 1,
                               index / stage->width + 1));
}

static void ignore_change(void *user)
{
    (void)user;
}

struct session *stage_open(void)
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

void stage_load(struct session *stage, const struct resource *resource)
{
    store_list_begin(stage->store, resource);
    store_list_commit(stage->store, resource);
    store_set_sync(stage->store, resource, SYNC_LIVE, NULL);
}

int stage_close(void **state)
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
