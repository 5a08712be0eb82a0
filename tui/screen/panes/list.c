#include "tui/screen/panes/list.h"

#include <stdlib.h>

#include "core/base/text.h"

void list_clear_marks(struct list *list)
{
    size_t cursor = 0;
    for (char *uid; (uid = map_next(&list->marks, &cursor));)
        free(uid);
    map_free(&list->marks);
}

void list_free(struct list *list)
{
    free(list->selected);
    free(list->workload);
    lines_free(&list->lines);
    list_clear_marks(list);
    *list = (struct list){ 0 };
}

static void drop_lost_marks(struct list *list, const struct workload_list *workloads)
{
    size_t cursor = 0;
    for (char *uid; (uid = map_next(&list->marks, &cursor));) {
        if (!workload_list_find(workloads, uid)) {
            free(map_remove(&list->marks, uid));
            cursor = 0;
        }
    }
}

/* Among equals it stays where it is, so that it does not hop about. */
static int worst_line(const struct lines *lines, int present)
{
    int worst = MAX(present, 0);
    for (int i = 0; i < (int)lines->count; i++)
        if (lines_urgency(&lines->items[i]) < lines_urgency(&lines->items[worst]))
            worst = i;
    return worst;
}

int list_update(struct list *list, struct session *session)
{
    const struct workload_list *workloads = session_workloads(session);
    struct scroll *scroll = &list->scroll;
    struct lines *lines = &list->lines;
    bool retyped = *list->filter.text && !text_is(lines->made_filter, list->filter.text);
    bool placed = list->held || list->loaded;
    lines_update(lines, workloads, list->filter.text, placed ? list->selected : NULL);
    drop_lost_marks(list, workloads);
    int count = (int)lines->count;
    int found = lines_find(lines, workloads, list->selected);
    /* Its release has lost its line. */
    found = found < 0 ? lines_find(lines, workloads, list->workload) : found;
    if (!list->held)
        scroll->cursor = worst_line(lines, placed ? found : -1);
    else if (retyped && found < 0)
        scroll->cursor = 0;
    else if (!scroll->moved && found >= 0)
        scroll->cursor = found;
    scroll->cursor = clamp(scroll->cursor, 0, count - 1);
    list->jumped |=
        placed && list->selected && count && !scroll->moved && !retyped && scroll->cursor != found;
    scroll->moved = false;
    /* With nobody at the keys, the worst lines are the ones to see. */
    if (!list->held)
        scroll->top = 0;
    const struct line *line = count ? &lines->items[scroll->cursor] : NULL;
    xreplace(&list->selected, line ? line->key : NULL);
    xreplace(&list->workload, line ? line->row->uid : NULL);
    list->on_heading = line && line->heading;
    list->loaded |= count && session_settled(session);
    return count;
}

bool list_next_trouble(struct list *list, struct session *session)
{
    const struct lines *lines = &list->lines;
    int count = list_update(list, session);
    if (lines->trouble < lines->tally.trouble) {
        editor_set(&list->filter, "");
        count = list_update(list, session);
    }
    for (int step = 1; step <= count; step++) {
        int at = (list->scroll.cursor + step) % count;
        if (lines->items[at].trouble) {
            list->scroll.cursor = at;
            list->scroll.moved = true;
            return true;
        }
    }
    return false;
}

/* The list may have changed since it was drawn. */
static const struct line *selected_line(struct list *list, struct session *session)
{
    return list_update(list, session) ? &list->lines.items[list->scroll.cursor] : NULL;
}

void list_mark(struct list *list, struct session *session)
{
    const struct line *line = selected_line(list, session);
    const struct row *const *rows = !line ? NULL : line->heading ? line->release->rows : &line->row;
    size_t count = !line ? 0 : line->heading ? line->release->count : 1;
    bool all = true;
    for (size_t i = 0; i < count; i++)
        all &= map_get(&list->marks, rows[i]->uid) != NULL;
    for (size_t i = 0; i < count; i++) {
        free(map_remove(&list->marks, rows[i]->uid));
        char *uid = all ? NULL : xstrdup(rows[i]->uid);
        if (uid)
            map_put(&list->marks, uid, uid);
    }
}

void list_fold(struct list *list, struct session *session, bool all)
{
    const struct line *line = selected_line(list, session);
    if (all)
        lines_fold_all(&list->lines);
    else if (line && line->release)
        lines_fold(&list->lines, line, line->heading && !line->open);
}
