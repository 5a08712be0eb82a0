/* The list of workloads: its filter, and a selection that stays on its workload as rows move. */
#ifndef TUI_SCREEN_PANES_LIST_H
#define TUI_SCREEN_PANES_LIST_H

#include "tui/screen/screen.h"
#include "tui/widgets/table.h"

/* Starts zeroed. */
struct list {
    struct editor filter;
    struct scroll scroll;
    char *selected; /* a uid, or NULL */
    bool anchored;  /* until loading ends or the user acts, the worst row is selected */
    int widths[TABLE_COLUMNS];

    /* The workload list's indices that pass the filter, ascending, and what they were made from. */
    size_t *matches, match_count;
    char *matched_text;
    uint64_t matched_version;
};

/* Leaves it zeroed. */
void list_free(struct list *list);

/* Brings the matches and the selection up to date, and returns the number of rows. */
int list_update(struct list *list, struct session *session);

/* After list_update. The border is the caller's. */
void list_draw(struct list *list, struct session *session, struct frame *frame, struct rect box,
               bool focused);

#endif
