#include "core/record/playback.h"

#include <stdlib.h>

#include "core/record/first_pass.h"

struct playback {
    const struct recording *recording;
    struct store *store;
    struct workload_list *workloads;
    struct observation_log log;
    size_t applied; /* the store holds the state after so many entries */
    millis now;
};

static const struct observations *recall(void *user, const char *uid)
{
    struct playback *playback = user;
    return observation_log_recall(&playback->log, uid, playback->now);
}

struct playback *playback_new(const struct recording *recording, const struct scope *scope,
                              struct store *store, struct workload_list *workloads)
{
    struct playback *playback = xmalloc(sizeof *playback);
    *playback = (struct playback){ recording, store, workloads, .applied = 0 };
    first_pass_run(recording, scope, &playback->log);
    recording_prepare(store);
    workload_list_set_observer(workloads, &(struct observer){ recall, .user = playback });
    return playback;
}

void playback_free(struct playback *playback)
{
    if (playback)
        observation_log_free(&playback->log);
    free(playback);
}

void playback_seek(struct playback *playback, millis moment)
{
    size_t count = recording_count_until(playback->recording, moment);
    recording_move(playback->recording, playback->store, playback->applied, count);
    /* A row knows when time will next change it, but not when it last did. */
    if (moment < playback->now)
        workload_list_doubt_all(playback->workloads);
    playback->applied = count;
    playback->now = moment;
    workload_list_refresh(playback->workloads, moment, SIZE_MAX);
}
