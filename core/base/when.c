#include "core/base/when.h"

#include <stdio.h>

struct when when_exactly(millis moment)
{
    return (struct when){ moment, moment };
}

bool when_is_exact(struct when when)
{
    return when.latest && when.earliest == when.latest;
}

const char *when_sign(struct when when)
{
    return when_is_exact(when) ? "" : when.latest ? ">" : "<";
}

struct chrono_text when_age(struct when when, millis now)
{
    struct chrono_text out = { "?" };
    millis moment = when.latest ? when.latest : when.earliest;
    if (moment)
        snprintf(out.text, sizeof out.text, "%s%.30s", when_sign(when),
                 chrono_age(now - moment).text);
    return out;
}
