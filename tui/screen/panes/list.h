/* The list of workloads: its filter, its marks, and a selection that stays put as rows move. */
#ifndef TUI_SCREEN_PANES_LIST_H
#define TUI_SCREEN_PANES_LIST_H

#include "tui/screen/panes/list_lines.h"
#include "tui/screen/screen.h"
#include "tui/widgets/table.h"

/* Starts zeroed. */
struct list {
    struct editor filter;
    struct scroll scroll;
    struct lines lines;
    char *selected;   /* a line's key, or NULL */
    char *workload;   /* the uid of that line's workload, or of its release's worst */
    bool on_heading;  /* the line is a release's */
    bool loaded;      /* the session has once had all that it asked for */
    bool held;        /* the selection is a person's; otherwise it follows the worst line */
    bool jumped;      /* it went to another workload by itself, since the owner cleared this */
    struct map marks; /* uids, which it owns */
    int widths[TABLE_COLUMNS];
};

/* Leaves it zeroed. */
void list_free(struct list *list);

/* Brings the lines, the marks and the selection up to date, and returns the number of lines. */
int list_update(struct list *list, struct session *session);

/* These act on the selected line. A release's line marks all its members. */
void list_mark(struct list *list, struct session *session);
void list_fold(struct list *list, struct session *session, bool all);
void list_clear_marks(struct list *list);
/* Selects the next line in trouble. It drops a filter that hides one. False if there is none. */
bool list_next_trouble(struct list *list, struct session *session);

/* After list_update. The border is the caller's. */
void list_draw(struct list *list, struct session *session, struct frame *frame, struct rect box,
               bool focused);

#endif
