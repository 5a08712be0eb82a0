/* A workload called web, built from a few words, and tables of cases about its view and its plans.
 */
#ifndef TESTS_SUPPORT_SCENE_H
#define TESTS_SUPPORT_SCENE_H

#include "core/ops/action/action.h"
#include "tests/support/fixture.h"

/* Revision 1 and its pods are days old. Later ones are a minute old. */
#define SCENE_NOW "2026-03-04T12:00:00Z"

struct scene_setup {
    /*
     * A word for each pod: its revision, then nothing if it is ready, `?` if it is starting, or `!`
     * if it cannot pull its image. "1 1 2!" is two good old pods and a bad new one.
     */
    const char *pods;
    /* "NAME PATH JSON" sets a field, "NAME @KEY TEXT" an annotation, and "NAME" deletes it. */
    const char *edits[5];
};

/* Adds a kind's objects, and with scene_add_pods their pods, to the array. */
typedef void scene_builder(cJSON *items, const char *pods);

/* An object whose uid is its name, with these members, written as for fixture_json. */
cJSON *scene_add(cJSON *items, const struct resource *resource, const char *name, const char *owner,
                 const char *members, ...) PRINTF_LIKE(5, 6);
/* Gives an object the template of that revision, whose image is web:vN, and dates it. */
void scene_set_revision(cJSON *item, const char *template_path, int revision);
void scene_annotate(cJSON *item, const char *key, const char *value);
/* They are web-0, web-1, ... Their owner is `owner`, or if that is NULL, web-rN for revision N. */
void scene_add_pods(cJSON *items, const char *pods, const char *owner);
/* A ReplicaSet or ReplicationController called web-rN, with the counts of its pods. */
cJSON *scene_add_set(cJSON *items, const struct resource *resource, int revision, const char *pods);
/* web-r1 and web-r2. */
void scene_add_controller_revisions(cJSON *items);
/* The pods of that revision, or of any if it is 0. */
int scene_count(const char *pods, int revision, bool only_ready);

struct view_case {
    const char *why;
    struct scene_setup setup;
    enum state state;
    int stable;       /* the stable revision, or 0 for none */
    const char *says; /* in its message, causes, facts, notes, budget or steps */
};

struct plan_case {
    const char *why;
    struct scene_setup setup;
    struct action_request request;
    /* "PATCH web; DELETE web-2". With no plan: "refused", or "nothing" if it exits 0. */
    const char *writes;
    const char *says;  /* in the plan's words, or in the reason that there is none */
    const char *sends; /* in the writes' bodies, with ' for "; or NULL */
};

void scene_check_views(const char *kind, scene_builder *build, const struct view_case *cases,
                       size_t count);
void scene_check_plans(const char *kind, scene_builder *build, const struct plan_case *cases,
                       size_t count);

#endif
