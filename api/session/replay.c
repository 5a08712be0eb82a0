#include "api/session/replay.h"

#include <stdlib.h>
#include <string.h>

#include "api/session/session_parts.h"
#include "api/sys/backoff.h"
#include "api/sys/file.h"
#include "core/base/embedded.h"
#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/json/paste.h"
#include "core/record/playback.h"
#include "core/store/snapshot.h"

#define FILE_LIMIT ((size_t)2 << 30)
#define FRAME (SECOND / 10)

struct replay {
    struct session *session;
    const char *name;
    struct buf text, converted, unwrapped; /* the last two only where they differ */
    cJSON *documents;                      /* of a saved list; else it is a recording */
    struct recording recording;
    struct playback *playback;
    struct replay_position position;
    ev_timer frame;
    ev_tstamp last_frame;
};

/* For the header, where a path would crowd out the counts. */
static const char *short_name(const struct replay *replay)
{
    const char *slash = strrchr(replay->name, '/');
    return slash ? slash + 1 : replay->name;
}

static void show(struct replay *replay)
{
    if (replay->playback)
        playback_seek(replay->playback, replay->position.now);
    else
        workload_list_refresh(replay->session->workloads, replay->position.now, SIZE_MAX);
    session_touch(replay->session);
    /* Told in this turn, the screen paints a key that seeks once and not twice. */
    ev_feed_event(replay->session->loop, &replay->session->upkeep, EV_IDLE);
}

void replay_reload(struct replay *replay)
{
    struct session *session = replay->session;
    if (replay->documents) {
        snapshot_load(session->store, replay->name, replay->documents, &(millis){ 0 },
                      &(struct error){ 0 });
    } else {
        playback_free(replay->playback);
        replay->playback =
            playback_new(&replay->recording, &session->scope, session->store, session->workloads);
    }
    show(replay);
}

static millis within_span(const struct replay *replay, millis moment)
{
    return MAX(MIN(moment, replay->position.end), replay->position.start);
}

void replay_seek(struct replay *replay, millis moment)
{
    replay->position.now = within_span(replay, moment);
    show(replay);
}

static void on_frame(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct replay *replay = timer->data;
    double passed = MAX(ev_now(loop) - replay->last_frame, 0) * replay->position.speed;
    replay->last_frame = ev_now(loop);
    replay_seek(replay, replay->position.now + (millis)(passed * SECOND + 0.5));
    replay->position.playing = replay->position.now < replay->position.end;
    if (replay->position.playing)
        timer_after(loop, timer, FRAME);
}

void replay_play(struct replay *replay, bool playing)
{
    struct ev_loop *loop = replay->session->loop;
    struct replay_position *position = &replay->position;
    position->playing = playing && position->start < position->end;
    ev_timer_stop(loop, &replay->frame);
    session_touch(replay->session);
    if (!position->playing)
        return;
    if (position->now == position->end)
        replay_seek(replay, position->start);
    replay->last_frame = ev_now(loop);
    timer_after(loop, &replay->frame, FRAME);
}

void replay_set_speed(struct replay *replay, double speed)
{
    replay->position.speed = speed;
    session_touch(replay->session);
}

void replay_step(struct replay *replay, int direction)
{
    const struct recording *recording = &replay->recording;
    millis now = replay->position.now;
    millis moment = direction > 0 ? replay->position.end : replay->position.start;
    for (size_t i = 0; i < recording->count; i++) {
        millis at = recording->entries[i].at;
        if (recording->entries[i].type != RECORDED_TICK && (direction > 0 ? at > now : at < now))
            moment = direction > 0 ? MIN(moment, at) : MAX(moment, at);
    }
    replay_play(replay, false);
    replay_seek(replay, moment);
}

struct replay_position replay_position(const struct replay *replay)
{
    return replay->position;
}

const char *replay_notice(const struct replay *replay)
{
    return replay->recording.notice;
}

/* 14:02 or 14:02:30, in UTC, on the first day of the recording that has such a time. */
static millis time_of_day(const char *text, millis start)
{
    char *full =
        xasprintf("%.11s%s%s%sZ", chrono_time(start).text, strcspn(text, ":") == 1 ? "0" : "", text,
                  strchr(text, ':') == strrchr(text, ':') ? ":00" : "");
    millis moment = chrono_parse_time(full);
    free(full);
    return moment && moment < start - MINUTE ? moment + DAY : moment;
}

static bool choose_moment(const struct replay *replay, const char *text, millis *out,
                          struct error *err)
{
    const struct replay_position *span = &replay->position;
    millis offset, slack = SECOND;
    if (chrono_parse_duration(text + (*text == '-'), &offset)) {
        *out = *text == '-' ? span->end - offset : span->start + offset;
    } else if (!(*out = chrono_parse_time(text))) {
        *out = time_of_day(text, span->start);
        slack = strchr(text, ':') == strrchr(text, ':') ? MINUTE : SECOND;
    }
    if (!*out)
        return error_set(err, ERR_USAGE,
                         "--at \"%s\" is not a time. Give 14:02:30 (UTC), 2026-01-02T14:02:30Z, "
                         "90s (from the start) or -90s (from the end)",
                         text);
    if (!replay->documents && (*out <= span->start - slack || *out >= span->end + SECOND))
        return error_set(err, ERR_USAGE,
                         "--at %s is outside the recording, which runs from %s to %s", text,
                         chrono_time(span->start).text, chrono_time(span->end).text);
    return true;
}

/* Its first moments hold only part of the first lists. */
static millis first_whole_moment(const struct recording *recording)
{
    millis moment = recording->start;
    for (size_t i = 0; i < recording->count && recording->entries[i].at < moment + SECOND; i++)
        if (recording->entries[i].type == RECORDED_LOADED)
            moment = recording->entries[i].at;
    return moment;
}

static bool open_recording(struct replay *replay, struct span text, struct error *err)
{
    struct session *session = replay->session;
    struct recording *recording = &replay->recording;
    struct replay_position *position = &replay->position;
    if (!recording_parse(recording, replay->name, text, err))
        return false;
    position->start = position->now = first_whole_moment(recording);
    position->end = recording->end;
    if (!session->namespace && !session->config.all_namespaces)
        session->namespace = xstrdup(recording->namespace);
    if (recording->context && !session->config.demo) {
        free(session->context);
        session->context = xasprintf("%s (%s)", recording->context, short_name(replay));
    }
    millis moment = session->config.play ? position->start : position->end;
    if (session->config.at && !choose_moment(replay, session->config.at, &moment, err))
        return false;
    position->now = within_span(replay, moment);
    session_clear(session);
    replay_reload(replay);
    replay_play(replay, session->config.play && !session->config.at);
    return true;
}

static bool open_snapshot(struct replay *replay, struct span text, struct error *err)
{
    struct session *session = replay->session;
    struct replay_position *position = &replay->position;
    if (!snapshot_parse(replay->name, text, &replay->documents, err))
        return false;
    buf_free(&replay->text);
    buf_free(&replay->converted);
    buf_free(&replay->unwrapped);
    session_clear(session);
    if (!snapshot_load(session->store, replay->name, replay->documents, &position->now, err))
        return false;
    position->start = position->end = position->now;
    if (session->config.at && !choose_moment(replay, session->config.at, &position->now, err))
        return false;
    position->start = position->end = position->now;
    show(replay);
    return true;
}

static bool read_text(struct replay *replay, struct error *err)
{
    const struct session_config *config = &replay->session->config;
    if (config->demo) {
        if (!embedded_demos[0].name)
            return error_set(err, ERR_FAILED, "this build has no demo recording");
        buf_add(&replay->text, embedded_demos[0].data, embedded_demos[0].size);
        return true;
    }
    return file_read(config->from, FILE_LIMIT, &replay->text, err);
}

bool replay_open(struct session *session, struct error *err)
{
    struct replay *replay = session->replay = xcalloc(1, sizeof *replay);
    replay->session = session;
    replay->name = session->config.demo ? "demo" : file_label(session->config.from);
    replay->position.speed = 1;
    ev_init(&replay->frame, on_frame);
    replay->frame.data = replay;
    session->context = xstrdup(short_name(replay));
    if (!read_text(replay, err))
        return false;
    struct span text = { buf_text(&replay->text), replay->text.len };
    struct span raw = text;
    bool decoded = encoding_to_utf8(&text.at, &text.len, &replay->converted);
    text = paste_unwrap(text, &replay->unwrapped);
    if (recording_recognise(text))
        return open_recording(replay, text, err);
    /* The parser says where broken UTF-16 breaks. */
    return open_snapshot(replay, decoded ? text : raw, err);
}

void replay_close(struct replay *replay)
{
    if (!replay)
        return;
    ev_timer_stop(replay->session->loop, &replay->frame);
    playback_free(replay->playback);
    recording_free(&replay->recording);
    cJSON_Delete(replay->documents);
    buf_free(&replay->text);
    buf_free(&replay->converted);
    buf_free(&replay->unwrapped);
    free(replay);
}
