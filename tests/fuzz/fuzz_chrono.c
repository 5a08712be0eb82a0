/* Durations are never negative, and both they and times read back from what is printed. */
#include "core/base/chrono.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xstrndup((const char *)data, size);
    millis duration, again;
    if (chrono_parse_duration(text, &duration)) {
        REQUIRE(duration >= 0);
        if (chrono_parse_duration(chrono_age(duration).text, &again))
            REQUIRE(again <= duration && duration - again < chrono_age_step(duration));
        else
            REQUIRE(duration >= DAY); /* Go has no unit for days */
    }
    millis moment = chrono_parse_time(text);
    if (moment > 0 && moment < DAY * 365 * 8000)
        REQUIRE(chrono_parse_time(chrono_time(moment).text) == moment / SECOND * SECOND);
    free(text);
    return 0;
}
