/* A command with --contexts: it has a part in each context, and no part waits for another. */
#ifndef TUI_CLI_CONTEXTS_H
#define TUI_CLI_CONTEXTS_H

#include "core/json/json.h"
#include "tui/cli/command.h"

struct part {
    struct invocation call;
    size_t index;
    int step; /* the command's own; 0 at first */
    bool loaded, done, told;
};

struct parts {
    struct part *items; /* in the order of the contexts */
    size_t count;
};

struct part_work {
    /* Called on each turn of the loop once the part has loaded, until it returns true. */
    bool (*advance)(void *user, struct part *part);
    /* With those that are done and did not fail: all at once, unless some are slow. May be NULL. */
    void (*print)(void *user, struct part *const *ready, size_t count);
    void *user;
};

bool contexts_given(const struct options *options);
/* For an open fleet. Runs every part to its end, and tells of each failure as it comes. */
struct parts contexts_run(struct invocation *call, const struct part_work *work);
/* The `contexts` array of the JSON output. */
cJSON *contexts_report(const struct parts *parts);
/* Sets the command's error. `ranked` has the codes, the one that outranks the others first. */
bool contexts_conclude(struct invocation *call, const struct parts *parts,
                       const enum error_code ranked[3]);
/* The same for a command that only reads. A part that is out of date is lacking too. */
bool contexts_conclude_reading(struct invocation *call, const struct parts *parts);

#endif
