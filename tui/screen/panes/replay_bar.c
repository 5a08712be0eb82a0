#include "tui/screen/panes/replay_bar.h"

#include "api/session/replay.h"
#include "core/base/text.h"
#include "tui/widgets/pen.h"

#define SLOWEST 0.25
#define FASTEST 256.0
enum { LEAST_TRACK = 12 };

static struct replay_position position_of(const struct screen *screen)
{
    return replay_position(session_replay(screen->session));
}

bool replay_bar_shown(const struct screen *screen)
{
    return session_replay(screen->session) && position_of(screen).end > position_of(screen).start;
}

static void draw_keys(struct pen *pen, bool playing)
{
    const char *const keys[][2] = { { "Space", playing ? " pause" : " play " },
                                    { "←→", " seek" },
                                    { "+-", " speed" },
                                    { ",.", " step" } };
    size_t count = 0;
    for (int room = pen_room(pen) - LEAST_TRACK; count < COUNT(keys); count++) {
        room -= text_width(keys[count][0]) + text_width(keys[count][1]) + 2;
        if (room < 0)
            break;
    }
    while (count--) {
        pen_right(pen, PAINT_MUTED, keys[count][1]);
        pen_right(pen, PAINT_KEY, keys[count][0]);
        pen->end -= 2;
    }
}

void replay_bar_draw(struct screen *screen, struct frame *frame, struct rect *area)
{
    screen->replay_track = (struct rect){ 0 };
    if (!replay_bar_shown(screen))
        return;
    struct replay_position at = position_of(screen);
    struct pen pen = pen_at(frame->canvas, rect_inset(rect_take_bottom(area, 1), 1, 0), 0);
    pen_text(&pen, at.playing ? PAINT_GOOD : PAINT_PAUSED, at.playing ? "▶ " : "‖ ");
    pen_text(&pen, PAINT_STRONG, chrono_clock(at.now).text);
    pen_text(&pen, PAINT_MUTED, frame_printf(frame, " UTC %gx ", at.speed));
    frame_expire(frame, (frame->now / SECOND + 1) * SECOND);
    draw_keys(&pen, at.playing);
    pen_right(&pen, PAINT_MUTED, frame_printf(frame, " %s", chrono_age(at.end - at.start).text));

    int width = pen_room(&pen);
    screen->replay_track = (struct rect){ pen.x, pen.y, width, 1 };
    pen_repeat(&pen, PAINT_FOCUS, "━",
               (int)((at.now - at.start) * (width - 1) / (at.end - at.start)));
    pen_text(&pen, PAINT_FOCUS, "●");
    pen_repeat(&pen, PAINT_TRACK, "─", width);
}

bool replay_bar_click(struct screen *screen, int x, int y)
{
    struct rect track = screen->replay_track;
    if (!rect_contains(track, x, y))
        return false;
    struct replay_position at = position_of(screen);
    replay_seek(session_replay(screen->session),
                at.start + (at.end - at.start) * (x - track.x) / MAX(track.w - 1, 1));
    return true;
}

void replay_bar_toggle(struct screen *screen, int unused)
{
    (void)unused;
    replay_play(session_replay(screen->session), !position_of(screen).playing);
}

void replay_bar_speed(struct screen *screen, int direction)
{
    double speed = position_of(screen).speed * (direction > 0 ? 2 : 0.5);
    replay_set_speed(session_replay(screen->session), MAX(SLOWEST, MIN(speed, FASTEST)));
}

void replay_bar_step(struct screen *screen, int direction)
{
    replay_step(session_replay(screen->session), direction);
}

void replay_bar_seek(struct screen *screen, int percent)
{
    struct replay_position at = position_of(screen);
    replay_seek(session_replay(screen->session), at.now + (at.end - at.start) * percent / 100);
}
