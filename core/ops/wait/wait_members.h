/* What `wait` keeps of a group, and of each member, from one look to the next. */
#ifndef CORE_OPS_WAIT_WAIT_MEMBERS_H
#define CORE_OPS_WAIT_WAIT_MEMBERS_H

#include "core/ops/wait/wait_parts.h"

/* Helm and Argo CD take their next step within this time of the last. */
#define NEXT_STEP_WITHIN (3 * SECOND)
/* As long as a Job that has ended is listed. */
#define FAILURE_COUNTS_FOR HOUR

struct followed_member {
    const char *uid;
    struct account account;
    struct gate gate, return_gate;
    struct standing standing;
    char template_id[sizeof((struct pod_template *)0)->id];
    int64_t generation;
    millis first_seen;
    uint64_t meets; /* a bit for each of the conditions that name the release, by its index */
    bool rolling;   /* its rollout was seen under way */
    bool changed;   /* its template was seen to change */
    bool gone;      /* a read did not find it */
    bool blamed;    /* it has failed, and the release brought that */

    /* A Job. */
    bool ended_before; /* the wait began */
    char *fault;       /* its pod's fault, which outlasts the pod */
    enum cause_code fault_code;
    bool fault_quotes; /* a log line or the like, which a later look may come too late for */

    /* Of the look in hand. */
    const struct rollout_view *view; /* NULL if it is missing, or older than one before */
    struct gate_verdict verdict;
    bool skipped;
};

struct followed_group {
    struct group_read read;
    struct followed_member **members;
    size_t count;
    struct map by_uid;
    struct arena arena;
    struct gate_rules rules; /* for each member: without the conditions that they share */
    bool names_release, awaits_complete;

    bool arrived; /* the conditions that name the release have held */
    bool any_changed;
    millis quiet_until; /* more of the release may come before then */
    /* The manager's latest record, as of the last read; all 0 if there is none. */
    struct delivery record;
    char record_status[24];
};

/* Points each member at its view, and adds those that are new. */
void members_see(struct wait_run *run, struct followed_group *group,
                 struct rollout_view *const *views, size_t count);
/* What only a read can tell: who is gone and how that ended, and the manager's record. */
void members_take_read(struct wait_run *run, struct followed_group *group, millis read_began);

struct tally {
    size_t open, failed, overtaken, blamed;
    const char *holds;   /* what the group as a whole waits for, or NULL */
    const char *failure; /* of the group as a whole, or NULL */
};

/* Gives each member its verdict for this look. */
struct tally members_judge(struct wait_run *run, struct followed_group *group, bool fresh);

#endif
