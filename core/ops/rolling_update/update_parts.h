/*
 * A rolling update remembers nothing that matters. Each round reads the controllers and their pods,
 * and derives one turn from them, so a first run, a retry and a resumption are the same code.
 */
#ifndef CORE_OPS_ROLLING_UPDATE_UPDATE_PARTS_H
#define CORE_OPS_ROLLING_UPDATE_UPDATE_PARTS_H

#include "core/ops/rolling_update/rolling_update.h"
#include "core/ops/rolling_update/update_marks.h"

/* What one round read, and made of it. Everything lives in the arena. */
struct round {
    struct arena arena;
    const struct update_request *request;
    millis now;
    const cJSON *controllers, *pods; /* arrays of whole objects */
    const cJSON *old, *next;         /* the halves; either may be NULL */
    const cJSON *draft;              /* what `next` is to be, while it does not exist */
    const char *old_key_value;       /* if the old selector must first gain the key */
    int desired;
    bool keep_name;
    struct error outcome; /* when there is nothing more to do; ERR_NONE is success */
};

enum turn_type { TURN_WRITE, TURN_WAIT, TURN_FINISHED };

struct turn {
    enum turn_type type;
    const char *words;      /* what the write does, or what is waited for */
    struct request request; /* guarded, so that it may be sent twice */
    bool after_period;      /* the write takes an old pod away for a new one */
    bool last;              /* the write ends the update */
    int done;               /* available pods of the half that gains them, or -1 */
};

/* update_draft.c */
const char *update_name(const cJSON *object);
/* Sets round->draft, or ends the update and returns false. */
bool update_draft(struct round *round);
/* Whether `next` is the release that the request asks for; if not, ends the update. */
bool update_matches(struct round *round);

/* update_pair.c */
/* Finds the halves among round->controllers. False, with the outcome, if there is nothing to do. */
bool update_pair(struct round *round);
/* A label selector that finds the pods of both. */
const char *update_pod_selector(struct round *round);
struct plan update_plan(struct round *round);

/* update_turns.c */
struct turn update_choose(struct round *round, bool target_faulty);
/* The half that gains pods, or NULL. */
const cJSON *update_target(const struct round *round);

#endif
