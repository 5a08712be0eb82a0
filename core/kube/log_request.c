#include "core/kube/log_request.h"

#include <string.h>

#include "core/base/text.h"
#include "core/kube/resource.h"

char *log_path(struct arena *arena, const struct log_request *request)
{
    struct buf path = { 0 };
    buf_printf(&path, "%s/log?container=",
               resource_path(arena, RES_PODS, request->namespace, request->pod));
    buf_put_url(&path, request->container ? request->container : "");
    if (request->tail_lines != LOG_ALL_LINES)
        buf_printf(&path, "&tailLines=%d", request->tail_lines);
    if (request->previous)
        buf_puts(&path, "&previous=true");
    if (request->follow)
        buf_puts(&path, "&follow=true");
    if (request->timestamps)
        buf_puts(&path, "&timestamps=true");
    if (request->since)
        buf_printf(&path, "&sinceTime=%s", chrono_time(request->since).text);
    if (request->limit_bytes)
        buf_printf(&path, "&limitBytes=%d", request->limit_bytes);
    return arena_adopt(arena, &path);
}

nanos log_take_time(const char **line)
{
    char stamp[sizeof "2026-01-02T15:04:05.123456789+01:00"] = "";
    size_t len = strcspn(*line, " ");
    if (len >= sizeof stamp)
        return 0;
    memcpy(stamp, *line, len);
    millis moment = chrono_parse_time(stamp);
    if (!moment || moment >= INT64_MAX / NANOS_PER_MILLI)
        return 0;
    *line += len + ((*line)[len] == ' ');
    nanos at = moment * NANOS_PER_MILLI;
    const char *dot = strchr(stamp, '.');
    size_t digits = dot ? strspn(dot + 1, "0123456789") : 0;
    for (size_t i = 3, place = NANOS_PER_MILLI / 10; i < digits; i++, place /= 10)
        at += (dot[1 + i] - '0') * (nanos)place;
    return at;
}

bool log_is_refusal(const char *text)
{
    return text_starts(text, "unable to retrieve container logs for ") ||
           text_starts(text, "failed to try resolving symlinks in path ");
}
