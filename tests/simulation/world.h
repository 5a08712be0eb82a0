/*
 * One release of one workload, drawn from a seed: its kubelet, its controller, its API server, and
 * other people who change it. It also keeps what was true at each second, by its own account.
 */
#ifndef TESTS_SIMULATION_WORLD_H
#define TESTS_SIMULATION_WORLD_H

#include "core/kube/request.h"
#include "tests/support/toy.h"

/* In seconds. After LAST_SURPRISE, nobody meddles, nothing mends, and the network works. */
enum { SETTLE = 10, LAST_SURPRISE = 150, NEVER = 100000 };

enum truth {
    TRUTH_SOUND = 1 << 0,  /* complete, and its pod has been up for SETTLE */
    TRUTH_BROKEN = 1 << 1, /* by a rule of docs/causes.md that ends `wait` */
    TRUTH_GONE = 1 << 2,
    TRUTH_SUPERSEDED = 1 << 3,
    TRUTH_BACK = 1 << 4, /* the earlier revision serves again */
};

enum fate {
    FATE_STARTS,
    FATE_LATE_SECRET,
    FATE_CRASHES,
    FATE_NO_TAG,
    FATE_BREAKS_LATER,
    FATE_COUNT
};
enum meddling { MEDDLE_NOT, MEDDLE_DELETE, MEDDLE_SUPERSEDE, MEDDLE_EDIT, MEDDLING_COUNT };

struct world {
    struct toy toy;
    const struct kind *kind;
    enum fate fate;
    int mends_at;  /* when the Secret or the tag arrives, or the pod has started */
    int breaks_at; /* when its container first exits */
    int crashes;   /* before it stays up */
    enum meddling meddling;
    int meddle_at;

    int second;
    int version;      /* counts changes */
    struct buf truth; /* a byte of `enum truth` for each second so far */
    int exits, next_start, up_since;
    bool complete, broken, gone, superseded, back;
    int restored_at, deleted_pod_at; /* or 0 */
    int patches, pod_deletions;      /* that were stored */
    const char *complaint;           /* about a write, or NULL */
};

/* A number from 0 up to, but not including, `below`. */
int draw(uint64_t *seed, int below);

void world_open(struct world *world, uint64_t *seed);
void world_close(struct world *world);
void world_run_to(struct world *world, int second);
/* Whether it was true at any time between the two seconds. */
bool world_was(const struct world *world, enum truth truth, int from, int to);
/* The API server. The body lives in the arena. */
struct reply world_answer(struct world *world, const struct request *request, struct arena *arena);

#endif
