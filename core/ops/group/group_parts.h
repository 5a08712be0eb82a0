/* What the files of a group's action share. */
#ifndef CORE_OPS_GROUP_GROUP_PARTS_H
#define CORE_OPS_GROUP_GROUP_PARTS_H

#include "core/ops/group/group_action.h"
#include "core/ops/group/group_read.h"
#include "core/ops/writer.h"

enum part_state { PART_UNPLANNED, PART_PLANNED, PART_NEEDLESS, PART_DONE, PART_FAILED };

/* One action on one member. */
struct plan_part {
    const char *label, *uid;
    struct operation *operation; /* NULL once it has ended, or if it never had one */
    enum part_state state;
    const struct plan *plan; /* while it is PART_PLANNED */
    const char *words;       /* why it is needless, or has failed */
    bool syncs;              /* it is about the manager, and not the member */
};

/* Members that get no part, for one reason. */
struct bystanders {
    const char *reason;
    struct buf labels;
};

struct group_run {
    struct operation operation;
    struct arena arena;
    struct group_request request;
    const char *title;
    enum { GROUP_READING, GROUP_PLANNING, GROUP_ASKING, GROUP_WRITING } phase;

    struct group_read read;
    struct attempts reads;
    struct fetcher advice;
    struct plan_part *parts;
    size_t part_count, turn;
    struct bystanders *bystanders;
    size_t bystander_count, bystanders_in_all;
    bool any_release; /* a release to go back from was found */

    struct plan plan;
    struct error result;
};

/* group_choose.c: gives each member that was read a part, or a place among the bystanders. */
bool group_choose(struct group_run *run);
void group_add_part(struct group_run *run, struct action_request request);

/* group_words.c */
void group_warn(struct group_run *run, const char *format, ...) PRINTF_LIKE(2, 3);
/* Joins the parts' plans into run->plan. */
void group_write_plan(struct group_run *run);
/* Sets run->result. */
void group_sum_up(struct group_run *run);

#endif
