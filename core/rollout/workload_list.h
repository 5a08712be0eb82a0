/* The list of workloads, trouble first, kept up to date one changed workload at a time. */
#ifndef CORE_ROLLOUT_WORKLOAD_LIST_H
#define CORE_ROLLOUT_WORKLOAD_LIST_H

#include "core/kube/selector.h"
#include "core/rollout/kind.h"

struct board;

/* The part of a view that the list shows. Borrowed until the next board_refresh. */
struct row {
    const struct kind *kind;
    const char *uid, *namespace, *name;
    const char *image; /* of the first container that the release changes; "" if unknown */
    enum state state;
    enum cause_code cause; /* the root cause, if any */
    struct replicas replicas;
    int64_t revision, stable_revision;
    int weight; /* a canary's actual weight in percent while it has steps left, else UNKNOWN */
    millis since, estimate;
    bool loading, stale, breached;
};

struct target {
    const struct kind *kind; /* NULL for any */
    const char *name;
};

/* Which workloads are listed. Borrowed for as long as the board lives. */
struct scope {
    const char *namespace;           /* NULL for all */
    const struct selector *selector; /* or NULL */
    const struct target *targets;    /* none means all */
    size_t target_count;
};

/* Becomes the store's listener. The store must outlive it. */
struct board *board_new(struct store *store, const struct scope *scope);
void board_free(struct board *board);
/* Recomputes at most `most` workloads that changed or fell due. True if it did any. */
bool board_refresh(struct board *board, millis now, size_t most);
/* More is waiting for board_refresh. */
bool board_behind(const struct board *board);
/* When time alone next calls for board_refresh, or 0. */
millis board_due(const struct board *board);

size_t board_count(const struct board *board);
size_t board_count_in(const struct board *board, enum state state);
const struct row *board_row(const struct board *board, size_t index);
const struct row *board_find(const struct board *board, const char *uid);
size_t board_index(const struct board *board, const struct row *row);
/* Changes when rows come, go or move, and so says when a filtered list is out of date. */
unsigned board_order(const struct board *board);
/* RES_BITs of everything that any row has needed. */
unsigned board_wants(const struct board *board);

/* NULL if there is no such row. */
struct rollout_view *board_view(const struct board *board, const char *uid, struct arena *arena,
                                millis now);
const struct witness *board_witness(const struct board *board, const char *uid);
/* The one row that a target names. Fails if there is none, or more than one. */
bool board_resolve(const struct board *board, const struct target *target, const struct row **out,
                   struct error *err);
/* Adds a line, such as an action taken, to a workload's timeline. */
void board_note(struct board *board, const char *uid, millis at, const char *text);

#endif
