/* Plays a recording, or a saved `kubectl get`, into a session. */
#ifndef API_SESSION_REPLAY_H
#define API_SESSION_REPLAY_H

#include "core/base/chrono.h"
#include "core/base/error.h"

struct replay;
struct session;

struct replay_position {
    millis start, end, now; /* start equals end for a saved list, which has nothing to play */
    double speed;
    bool playing;
};

struct replay_position replay_position(const struct replay *replay);
/* Playing at the end starts again. */
void replay_play(struct replay *replay, bool playing);
void replay_set_speed(struct replay *replay, double speed);
/* Pauses, and goes to the next (1) or previous (-1) moment at which something changed. */
void replay_step(struct replay *replay, int direction);
/* Held to the recording's span. */
void replay_seek(struct replay *replay, millis moment);

/* For the session, which owns its replay. replay_open sets session->replay, even on failure. */
bool replay_open(struct session *session, struct error *err);
void replay_close(struct replay *replay);
/* Fills the session's new, empty store up to the present moment. */
void replay_reload(struct replay *replay);
/* That the file was cut short, or NULL. */
const char *replay_notice(const struct replay *replay);

#endif
