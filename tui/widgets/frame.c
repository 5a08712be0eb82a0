#include "tui/widgets/frame.h"

/* Ages past a minute all move on the same beat, or fifty rows would wake the program fifty times.
 */
#define AGE_BEAT (30 * SECOND)

void frame_expire(struct frame *frame, millis moment)
{
    if (moment > frame->now)
        frame->expires = chrono_sooner(frame->expires, moment);
}

const char *frame_since(struct frame *frame, millis moment)
{
    if (!moment)
        return "";
    millis elapsed = MAX(frame->now - moment, 0);
    millis step = chrono_age_step(elapsed);
    frame_expire(frame, moment + (elapsed / step + 1) * step);
    return arena_strdup(frame->arena, chrono_age(elapsed).text);
}

const char *frame_until(struct frame *frame, millis moment)
{
    if (!moment)
        return "";
    /* Rounded up, so that 0s is shown only when the time has come. */
    millis left = MAX(moment - frame->now, 0) + SECOND - 1;
    millis step = chrono_age_step(left);
    if (moment > frame->now)
        frame_expire(frame, frame->now + left % step + 1);
    return arena_strdup(frame->arena, chrono_age(left).text);
}

const char *frame_age(struct frame *frame, millis moment)
{
    if (!moment || frame->now - moment < MINUTE)
        return frame_since(frame, moment);
    millis age = MAX(frame->now / AGE_BEAT * AGE_BEAT - moment, MINUTE);
    millis unit = age >= 2 * DAY ? DAY : age >= 2 * HOUR ? HOUR : MINUTE;
    millis changes = moment + (age / unit + 1) * unit;
    frame_expire(frame, (changes + AGE_BEAT - 1) / AGE_BEAT * AGE_BEAT);
    return frame_printf(frame, "%lld%c", (long long)(age / unit),
                        unit == DAY    ? 'd'
                        : unit == HOUR ? 'h'
                                       : 'm');
}

const char *frame_printf(struct frame *frame, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(frame->arena, format, args);
    va_end(args);
    return text;
}

const char *frame_count(struct frame *frame, int count)
{
    return count < 0 ? "?" : frame_printf(frame, "%d", count);
}
