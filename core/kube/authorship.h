/*
 * What managedFields prove about who changed an object. They name the program that owns each value
 * now, and give one time for each program: that of its latest change to any field.
 */
#ifndef CORE_KUBE_AUTHORSHIP_H
#define CORE_KUBE_AUTHORSHIP_H

#include "core/json/json.h"

/* A mask. It has no annotations, since a Secret's can hold its data. */
#define AUTHORSHIP_FIELDS "metadata{uid,generation,creationTimestamp,managedFields}"

enum { MOST_AUTHORS = 32 };

struct author {
    const char *program;
    const cJSON *fields; /* NULL if they were not read */
    millis at;           /* 0 for a write to /scale, which has no time */
    bool applies;        /* server-side. It may own a value that another program set */
    bool scales;         /* through /scale */
};

/* All but those who write a status, and the controllers that keep their books on a workload. */
struct authors {
    struct author items[MOST_AUTHORS];
    size_t count;
};

/* A bit for each of them. */
typedef uint32_t author_set;

/* The result borrows from the object. */
struct authors authors_of(const cJSON *object);
/* `path` leads through maps, in the spelling of managedFields: "f:spec.f:replicas". */
author_set authors_owning(const struct authors *authors, const char *path);
/* The latest entry of the one program in the set. NULL if there is none, or several. */
const struct author *authors_sole(const struct authors *authors, author_set set);
/*
 * The owners of those values in `template` that `before` lacked, or had otherwise. It takes those
 * values out of `template`, an arena tree. So begin with the object's own template, and call it for
 * each earlier one in turn: what is left is always what has not changed since.
 */
author_set authors_of_change(struct arena *arena, const struct authors *authors, cJSON *template,
                             const cJSON *before);

#endif
