#include "api/session/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/session/session_parts.h"
#include "core/record/recording.h"
#include "core/record/redact.h"

enum { FLUSH_BYTES = 64 * 1024, TICK_SECONDS = 10 };

struct recorder {
    struct session *session;
    const char *path;
    int file;
    bool begun;
    struct buf pending;
    struct redactor redactor;
    struct arena scratch;
    ev_timer tick;
    char *problem;
};

/* Nothing is written until the server has answered, since its clock dates the entries. */
static millis begin_entry(struct recorder *recorder)
{
    struct session *session = recorder->session;
    arena_reset(&recorder->scratch);
    if (recorder->pending.len > FLUSH_BYTES)
        recorder_flush(recorder);
    if (recorder->begun)
        return session_now(session);
    recorder->begun = true;
    millis now = session_now(session);
    recording_put_header(&recorder->pending, session->context, session->namespace, now);
    RESOURCE_EACH (id)
        if (store_sync(session->store, id) == SYNC_LOADING)
            recording_put_sync(&recorder->pending, now, id, SYNC_LOADING, NULL);
    return now;
}

static void on_entry(void *user, enum store_entry entry, const struct resource *resource,
                     const char *text)
{
    struct recorder *recorder = user;
    enum sync sync = store_sync(recorder->session->store, resource);
    if (recorder->problem || (!recorder->begun && entry == ENTRY_SYNC && sync == SYNC_LOADING))
        return;
    millis now = begin_entry(recorder);
    if (entry == ENTRY_LOADED) {
        recording_put_loaded(&recorder->pending, now, resource);
    } else if (entry == ENTRY_SYNC) {
        recording_put_sync(&recorder->pending, now, resource, sync,
                           redact_text(&recorder->redactor, &recorder->scratch, text));
    } else {
        cJSON *item = json_read(&recorder->scratch, text);
        redact_item(&recorder->redactor, &recorder->scratch, item);
        recording_put_item(&recorder->pending, now, entry, resource, item);
    }
}

void recorder_note(struct recorder *recorder, const char *uid, const char *text)
{
    millis now = begin_entry(recorder);
    recording_put_note(&recorder->pending, now, uid,
                       redact_text(&recorder->redactor, &recorder->scratch, text));
}

/* errno says why. */
static void give_up(struct recorder *recorder)
{
    if (!recorder->problem)
        recorder->problem =
            xasprintf("the recording stopped: %s: %s", recorder->path, strerror(errno));
    session_touch(recorder->session);
}

void recorder_flush(struct recorder *recorder)
{
    for (size_t sent = 0; sent < recorder->pending.len && !recorder->problem;) {
        ssize_t wrote =
            write(recorder->file, recorder->pending.data + sent, recorder->pending.len - sent);
        if (wrote > 0) {
            sent += (size_t)wrote;
        } else if (errno != EINTR) {
            give_up(recorder);
        }
    }
    buf_truncate(&recorder->pending, 0);
}

static void tick(struct recorder *recorder)
{
    millis now = begin_entry(recorder);
    recording_put_tick(&recorder->pending, now);
    recorder_flush(recorder);
}

static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    tick(timer->data);
}

static bool make_key(uint64_t key[2])
{
    int source = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    bool ok = source >= 0 && read(source, key, 2 * sizeof *key) == 2 * sizeof *key;
    if (source >= 0)
        close(source);
    return ok;
}

struct recorder *recorder_open(struct session *session, const char *path, struct error *err)
{
    struct redactor redactor = { 0 };
    if (!make_key(redactor.key)) {
        error_set(err, ERR_FAILED, "cannot get the random key that hides secrets: %s",
                  strerror(errno));
        return NULL;
    }
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0) {
        error_set(
            err, ERR_USAGE, "%s: %s", path,
            errno == EEXIST
                ? "the file exists already, and rolltop never overwrites it. Choose another name"
                : strerror(errno));
        return NULL;
    }
    struct recorder *recorder = xmalloc(sizeof *recorder);
    *recorder = (struct recorder){ session, path, file, .redactor = redactor };
    ev_timer_init(&recorder->tick, on_tick, TICK_SECONDS, TICK_SECONDS);
    recorder->tick.data = recorder;
    ev_timer_start(session->loop, &recorder->tick);
    store_tap(session->store, &(struct store_tap){ on_entry, recorder });
    return recorder;
}

bool recorder_finish(struct session *session, struct error *err)
{
    struct recorder *recorder = session->recorder;
    if (!recorder)
        return true;
    tick(recorder);
    /* A network file system may tell of a full disk only now. Some cannot sync at all. */
    if (fsync(recorder->file) && errno != EINVAL)
        give_up(recorder);
    bool ok = !recorder->problem || error_set(err, ERR_FAILED, "%s", recorder->problem);
    recorder_close(recorder);
    session->recorder = NULL;
    return ok;
}

void recorder_close(struct recorder *recorder)
{
    if (!recorder)
        return;
    store_tap(recorder->session->store, &(struct store_tap){ 0 });
    ev_timer_stop(recorder->session->loop, &recorder->tick);
    close(recorder->file);
    buf_free(&recorder->pending);
    redactor_free(&recorder->redactor);
    arena_free(&recorder->scratch);
    free(recorder->problem);
    free(recorder);
}

const char *recorder_problem(const struct recorder *recorder)
{
    return recorder->problem;
}
