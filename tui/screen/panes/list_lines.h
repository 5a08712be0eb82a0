/* Which lines the list has: its rows, gathered under their releases, filtered and folded. */
#ifndef TUI_SCREEN_PANES_LIST_LINES_H
#define TUI_SCREEN_PANES_LIST_LINES_H

#include "core/release/releases.h"

struct line {
    const struct row *row;         /* of a release's own line: its worst */
    const struct release *release; /* NULL unless it is that line, or stands under it */
    const char *key;               /* the row's uid, or the release's namespace and name */
    bool heading, open, last;
};

/* Starts zeroed. */
struct lines {
    struct line *items;
    size_t count;
    size_t matches, mixed; /* workloads that pass the filter, and releases that are half new */
    struct error problem;  /* with a selector in the filter */

    struct map folds; /* what was decided for each release, by its key */
    struct arena arena;
    char *made_filter;
    uint64_t made_version;
};

/* Makes them again if anything has changed. `selected` is a key whose release stays open. */
void lines_update(struct lines *lines, const struct workload_list *workloads, const char *filter,
                  const char *selected);
/* -1 if no line has that key. A workload that is folded away is found at its release. */
int lines_find(const struct lines *lines, const struct workload_list *workloads, const char *key);
/* Both take effect at the next update. */
void lines_fold(struct lines *lines, const struct line *line, bool open);
void lines_fold_all(struct lines *lines);
void lines_free(struct lines *lines);

#endif
