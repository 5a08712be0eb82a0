/* The chart of available pods, as text. */
#include <locale.h>

#include "tests/screens/stage.h"
#include "tui/widgets/chart.h"

#define START ((millis)1800000000 * SECOND)

enum { GOOD = 1, BAD = 2 };

static void check(const struct sample *samples, size_t count, enum state state, int seconds,
                  const char *want)
{
    struct arena arena = { 0 };
    struct canvas canvas = { 0 };
    canvas_reset(&canvas, 36, 6, false);
    struct frame frame = { &canvas, &arena, .now = START + seconds * SECOND };
    struct rollout_view view = { .state = state, .replicas.desired = 4 };
    chart_draw(&frame, (struct rect){ 0, 0, canvas.w, canvas.h }, &view,
               &(struct timeline){ .samples = samples, .sample_count = count });
    char *text = canvas_dump(&canvas);
    if (!text_is(text, want))
        fail_msg("the chart is\n%s", text);
    free(text);
    canvas_free(&canvas);
    arena_free(&arena);
}

/* at, old, new, desired, the new template, the stable one, and that one's pods */
static const struct sample story[] = {
    { START, 0, 4, 4, GOOD, GOOD, 0 },
    { START + 10 * SECOND, 3, 0, 4, BAD, GOOD, 3 },
    { START + 20 * SECOND, 2, 2, 4, BAD, GOOD, 2 },
    { START + 30 * SECOND, 2, 2, 4, GOOD, GOOD, 0 },
    { START + 40 * SECOND, 0, 4, 4, GOOD, GOOD, 0 },
};

static void test_a_rollout_under_way_ends_at_the_present(void **state)
{
    (void)state;
    check(story, 3, STATE_PROGRESSING, 28,
          "    4 ───╮              ╭───────────\n"
          "         ╰──────────────╯\n"
          "                        ┏━━━━━━━━━━━\n"
          "                        ┃\n"
          "    0    ━━━━━━━━━━━━━━━┛\n"
          "      08:00:07 UTC               now\n");
}

static void test_after_an_abort_the_restored_revision_is_one_line(void **state)
{
    (void)state;
    check(story, COUNT(story), STATE_HEALTHY, 3600,
          "    4 ━━┓      ╭─────────────┏━━━━━━\n"
          "        ┗━━━━━━┓             ┃\n"
          "               ┗━━━━━━━━━━━━━┛\n"
          "\n"
          "    0\n"
          "      08:00:06 UTC    08:00:40 … now\n");
}

static void test_a_short_outage_is_not_averaged_away(void **state)
{
    static const struct sample outage[] = {
        { START, 0, 4, 4, GOOD, GOOD, 0 },
        { START + 10 * SECOND, 0, 3, 4, GOOD, GOOD, 0 },
        { START + 300 * SECOND, 0, 0, 4, GOOD, GOOD, 0 },
        { START + 301 * SECOND, 0, 4, 4, GOOD, GOOD, 0 },
        { START + 500 * SECOND, 0, 3, 4, GOOD, GOOD, 0 },
    };
    (void)state;
    check(outage, COUNT(outage), STATE_DEGRADED, 560,
          "    4 ┓                ┏━━━━━━━━┓\n"
          "      ┗━━━━━━━━━━━━━━━┓┃        ┗━━━\n"
          "                      ┃┃\n"
          "                      ┃┃\n"
          "    0                 ┗┛\n"
          "      08:00:00 UTC               now\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_rollout_under_way_ends_at_the_present),
        cmocka_unit_test(test_after_an_abort_the_restored_revision_is_one_line),
        cmocka_unit_test(test_a_short_outage_is_not_averaged_away),
    };
    return setlocale(LC_CTYPE, "C.UTF-8") ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
}
