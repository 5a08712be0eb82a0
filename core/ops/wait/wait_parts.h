/* What the files of `wait` share. */
#ifndef CORE_OPS_WAIT_WAIT_PARTS_H
#define CORE_OPS_WAIT_WAIT_PARTS_H

#include "core/ops/group/group_action.h"
#include "core/ops/group/group_read.h"
#include "core/ops/wait/recheck.h"
#include "core/ops/wait/wait.h"
#include "core/ops/writer.h"

enum stage {
    FOLLOWING,
    CONDEMNED, /* it has failed, and its abort has not gone through yet */
    RECOVERING,
    ENDED,
};

/* When a target is read afresh, and how far its feeds are believed. */
struct reading {
    uint64_t feeds_print; /* a fingerprint of what they last showed */
    bool feeds_behind;    /* since they last changed, a read has shown something else, or failed */
    bool for_verdict;     /* they show one, and the read is to confirm it */
    millis heard_at;      /* the last change in the feeds, or the last read */
    millis not_before;
    millis began, keeps; /* a read decides nothing once it is older than `keeps` */
    struct attempts attempts;
    bool begun; /* the read's first request has been sent */
    struct recheck recheck;
};

#define READ_KEEPS (5 * SECOND)

/* So that a server which is always slow still gets a verdict in the end. */
static inline millis longer_patience(millis keeps)
{
    return MIN(2 * keeps, 2 * MINUTE);
}

/* What is said and reported of one workload. */
struct account {
    struct wait_entry entry; /* it owns the message */
    char *said;              /* its last line */
    int said_tries;
};

struct followed_group;

/* A workload by itself, or a group. */
struct followed {
    const char *label;            /* deploy/web, release/shop */
    struct followed_group *group; /* or NULL */
    struct account account; /* of a group: only its lines, and a failure that is no member's */
    enum stage stage;
    millis deadline;
    struct reading reading;
    struct gate gate;
    struct gate return_gate; /* judges the revision that an abort went back to */
    int done, total;

    enum error_code code;
    char *sequel;  /* what became of its abort, as a sentence; or NULL */
    bool left_bad; /* an abort was due, and the bad release may still be there */
    bool sent;     /* a write of an abort was sent, and may have been stored */
};

static inline bool is_late(const struct followed *target, millis now)
{
    return target->deadline && now >= target->deadline;
}

struct wait_run {
    struct operation operation;
    const struct wait_request *request;
    struct followed *targets;
    size_t count;
    millis began, now;
    struct followed *busy; /* the one that is being read, or else aborted; or NULL */
    struct arena names, scratch;
    size_t turn; /* the target that is looked at first */
    millis wake;

    struct operation *abort;
    bool abort_stored;               /* its first write has been, or may have been */
    bool abort_writing, abort_spare; /* of its request that is out */
    bool abort_hindered;             /* some reply to it was one that may be different later */

    struct arena speech; /* lines that wait to be said */
    struct progress *lines;
    size_t line_count, lines_said;
    struct effect next; /* what follows them */
    bool has_next;
    int done, total;
    struct error result;
};

/* wait_words.c */
void wait_say(struct wait_run *run, bool warning, const char *format, ...) PRINTF_LIKE(3, 4);
/* Says the verdict's words, unless only a countdown in them is new. */
void wait_say_change(struct wait_run *run, struct account *account,
                     const struct gate_verdict *verdict);
/* Gives the account its names. */
void account_open(struct wait_run *run, struct account *account, const struct rollout_view *view);
/* Keeps the state and the cause, unless it has a verdict already. */
void account_see(struct account *account, const struct rollout_view *view);
/* Gives the verdict, and says it if it is a failure or a time-out. */
void account_close(struct wait_run *run, struct account *account, enum wait_verdict verdict,
                   const char *words);
void account_free(struct account *account);
/* The words and the outlook, in the scratch arena. */
const char *wait_in_full(struct wait_run *run, const struct gate_verdict *verdict);
/* The causes, the revisions and the pods. */
void wait_report(struct wait_run *run, const struct rollout_view *view);
/* Sets the result and the outcome. */
void wait_sum_up(struct wait_run *run);

/* wait_judge.c */
/*
 * Moves a target on, given its view, or NULL if it is gone. Only a fresh view ends a stage. If one
 * from the feeds would, nothing changes and the result is true: it is time for a read.
 */
bool wait_judge(struct wait_run *run, struct followed *target, const struct rollout_view *view,
                bool fresh);
/* The deadline has passed; `words` say how things stand. The view may be NULL. */
void wait_give_up(struct wait_run *run, struct followed *target, const struct rollout_view *view,
                  const char *words);

/* wait_abort.c */
/* For a view that was just read: starts the abort, or ends the target and says why there is none.
 */
void wait_abort_begin(struct wait_run *run, struct followed *target,
                      const struct rollout_view *view);
/* The same for any abort, which the target then waits for. */
void wait_abort_start(struct wait_run *run, struct followed *target, struct operation *abort);
/* False once the abort has ended, or has been put off. */
bool wait_abort_step(struct wait_run *run, const struct event *event, millis now,
                     struct effect *effect);
/* Just before an effect of the abort is carried out. False if it was put off instead. */
bool wait_abort_may_go_on(struct wait_run *run, const struct effect *effect, millis now);
/* Ends the target, with a sentence about its abort. */
void wait_abort_end(struct wait_run *run, struct followed *target, bool left_bad,
                    const char *format, ...) PRINTF_LIKE(4, 5);

/* wait_group.c */
struct followed_group *wait_group_new(const struct wait_request *request,
                                      const struct group *which);
void wait_group_free(struct followed_group *group);
struct group_read *wait_group_read(struct followed_group *group);
/* Keeps what it must of the feeds' views: a hook may be gone before any read can find it. */
void wait_group_notice(struct wait_run *run, struct followed *target,
                       struct rollout_view *const *views, size_t count);
/* As wait_judge. The views are fresh if they are those of the group's read. */
bool wait_group_judge(struct wait_run *run, struct followed *target,
                      struct rollout_view *const *views, size_t count, bool fresh);
/* The deadline has passed, and the members could not be read. */
void wait_group_time_out(struct wait_run *run, struct followed *target, const char *words);
/* The abort has ended, or is about to be dropped. */
void wait_group_take_abort(struct followed *target, const struct operation *abort);
void wait_group_add_entries(const struct followed *target, struct wait_outcome *outcome);
void wait_add_entry(struct wait_outcome *outcome, const struct wait_entry *entry);

#endif
