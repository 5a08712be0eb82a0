#include "tui/screen/panes/list.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "tui/widgets/box.h"
#include "tui/widgets/glyphs.h"
#include "tui/widgets/prose.h"

void list_free(struct list *list)
{
    free(list->selected);
    free(list->matches);
    free(list->matched_text);
    *list = (struct list){ 0 };
}

static bool row_has(const struct row *row, const char *term, bool namespaces)
{
    const char *slash = strchr(term, '/');
    const char *kind = row->kind->short_name;
    if (slash && (size_t)(slash - term) == strlen(kind) && text_starts(term, kind))
        return text_contains(row->name, slash + 1);
    return text_contains(row->name, term) || text_contains(row->image, term) ||
           text_contains(state_name(row->state), term) ||
           (namespaces && text_contains(row->namespace, term));
}

static void match(struct list *list, const struct workload_list *workloads, bool namespaces)
{
    if (text_is(list->matched_text, list->filter.text) &&
        list->matched_version == workload_list_version(workloads))
        return;
    xreplace(&list->matched_text, list->filter.text);
    list->matched_version = workload_list_version(workloads);
    list->match_count = workload_list_count(workloads);
    list->matches = xrealloc(list->matches, (list->match_count + 1) * sizeof *list->matches);
    for (size_t i = 0; i < list->match_count; i++)
        list->matches[i] = i;
    struct editor terms = list->filter;
    char *rest = NULL;
    for (char *term = strtok_r(terms.text, " ", &rest); term; term = strtok_r(NULL, " ", &rest)) {
        size_t kept = 0;
        for (size_t i = 0; i < list->match_count; i++)
            if (row_has(workload_list_row(workloads, list->matches[i]), term, namespaces))
                list->matches[kept++] = list->matches[i];
        list->match_count = kept;
    }
}

static bool is_filtered(const struct list *list)
{
    return list->filter.text[0] != '\0';
}

static int count_of(const struct list *list, const struct workload_list *workloads)
{
    return (int)(is_filtered(list) ? list->match_count : workload_list_count(workloads));
}

static const struct row *row_at(const struct list *list, const struct workload_list *workloads,
                                int position)
{
    return workload_list_row(workloads,
                             is_filtered(list) ? list->matches[position] : (size_t)position);
}

static int compare_indices(const void *left, const void *right)
{
    return (*(const size_t *)left > *(const size_t *)right) -
           (*(const size_t *)left < *(const size_t *)right);
}

/* -1 if the selected workload is gone or filtered out. */
static int find_selected(const struct list *list, const struct workload_list *workloads)
{
    const struct row *row = list->selected ? workload_list_find(workloads, list->selected) : NULL;
    if (!row)
        return -1;
    size_t index = workload_list_index(workloads, row);
    if (!is_filtered(list))
        return (int)index;
    const size_t *found =
        bsearch(&index, list->matches, list->match_count, sizeof index, compare_indices);
    return found ? (int)(found - list->matches) : -1;
}

int list_update(struct list *list, struct session *session)
{
    const struct workload_list *workloads = session_workloads(session);
    struct scroll *scroll = &list->scroll;
    bool retyped = is_filtered(list) && !text_is(list->matched_text, list->filter.text);
    if (is_filtered(list))
        match(list, workloads, !session_namespace(session));
    int count = count_of(list, workloads);
    int found = find_selected(list, workloads);
    list->anchored |= scroll->moved;
    if (!list->anchored || (retyped && found < 0))
        scroll->cursor = 0;
    else if (!scroll->moved && found >= 0)
        scroll->cursor = found;
    scroll->moved = false;
    scroll->cursor = clamp(scroll->cursor, 0, count - 1);
    xreplace(&list->selected, count ? row_at(list, workloads, scroll->cursor)->uid : NULL);
    list->anchored |= count && session_settled(session);
    return count;
}

static struct bar progress_bar(const struct row *row, enum paint paint, bool stale)
{
    const struct replicas *replicas = &row->replicas;
    int desired = MAX(replicas->desired, 0);
    int done = clamp(replicas->updated_available, 0, desired);
    int faulty = clamp(replicas->updated_faulty, 0, desired - done);
    int starting = clamp(replicas->updated - done - faulty, 0, desired - done - faulty);
    return (struct bar){ .parts = {
                             { done, paint, "■" },
                             { faulty, stale ? paint : PAINT_ERROR, "✗" },
                             { starting, paint, "□" },
                             { desired ? desired - done - faulty - starting : 1, PAINT_TRACK, "·" },
                         } };
}

static const char *fraction(struct frame *frame, int part, int whole)
{
    return frame_printf(frame, "%s/%s", frame_count(frame, part), frame_count(frame, whole));
}

static const char *revision_text(struct frame *frame, const struct row *row)
{
    const char *current = glyphs_number(frame, row->revision);
    if (!row->stable_revision || row->stable_revision == row->revision)
        return current;
    return frame_printf(frame, "%s → %s", glyphs_number(frame, row->stable_revision), current);
}

/* Every edit goes unobserved for an instant, which is not worth a column. */
static const char *cause_text(const struct row *row)
{
    return row->cause && row->cause != CAUSE_NOT_OBSERVED ? cause_name(row->cause) : NULL;
}

static const char *time_text(struct frame *frame, const struct row *row, bool stale)
{
    if (row->estimate > frame->now && row->state == STATE_PROGRESSING && !stale)
        return frame_printf(frame, "~%s left", frame_until(frame, row->estimate));
    bool moving = row->state == STATE_PROGRESSING || row->state == STATE_FAILING;
    return moving ? frame_since(frame, row->since) : frame_age(frame, row->since);
}

static const struct column columns[] = {
    { "NAMESPACE", .least = 10, .rank = 1 },
    { "NAME", .least = 20 },
    { .title = "STATE" },
    { "CAUSE", .rank = 8, .flags = COLUMN_SPARE },
    { "PROGRESS", .least = 8, .most = 30, .rank = 3 },
    { "NEW", .rank = 6, .flags = COLUMN_RIGHT | COLUMN_CLOSE },
    { "AVAIL", .rank = 2, .flags = COLUMN_RIGHT },
    { "REV", .rank = 4 },
    { "IMAGE", .least = 13, .rank = 5, .flags = COLUMN_TAIL },
    { "FOR", .rank = 7, .flags = COLUMN_RIGHT },
};

static void add_row(struct table *table, struct frame *frame, const struct row *row,
                    bool namespaces)
{
    const struct replicas *replicas = &row->replicas;
    bool stale = frame->stale || row->stale;
    struct glyph look = glyphs_of_state(row->state, stale, row->loading);
    enum paint text = stale ? PAINT_MUTED : PAINT_TEXT;
    enum paint available = replicas->available < replicas->desired ? PAINT_WARNING : PAINT_TEXT;
    if (row->breached || (replicas->desired > 0 && replicas->available == 0))
        available = PAINT_ERROR;

    table_text(table, PAINT_MUTED, namespaces ? row->namespace : NULL);
    table_text(table, text, frame_printf(frame, "%s/%s", row->kind->short_name, row->name));
    table_text(table, look.paint, frame_printf(frame, "%s %s", look.glyph, look.word));
    table_text(table, stale ? text : PAINT_ERROR, cause_text(row));
    table_bar(table, progress_bar(row, look.paint, stale));
    table_text(table, PAINT_MUTED,
               row->weight == UNKNOWN ? fraction(frame, replicas->updated, replicas->desired)
                                      : frame_printf(frame, "%d%%", row->weight));
    table_text(table, stale ? text : available,
               frame_printf(frame, "%s%s", row->breached ? "!" : "",
                            fraction(frame, replicas->available, replicas->desired)));
    table_text(table, text, revision_text(frame, row));
    table_text(table, text, glyphs_image(frame, row->image));
    table_text(table, PAINT_MUTED, time_text(frame, row, stale));
}

static void draw_empty(const struct list *list, struct session *session, struct frame *frame,
                       struct rect area)
{
    struct health health = session_health(session);
    struct prose prose = prose_new(frame, area.w);
    if (workload_list_count(session_workloads(session))) {
        prose_printf(&prose, PAINT_TEXT, "Nothing matches \"%s\". Esc clears the filter.",
                     list->filter.text);
    } else if (health.problem) {
        prose_line(&prose, PAINT_ERROR, "✗ ");
        prose_add(&prose, PAINT_ERROR, health.problem);
        prose_gap(&prose);
        prose_line(&prose, PAINT_MUTED, "Trying again. Press c to switch context, or q to quit.");
    } else if (health.empty) {
        prose_add(&prose, PAINT_STRONG, glyphs_sentence(frame, health.empty));
        prose_gap(&prose);
        if (health.link != LINK_FILE)
            prose_line(&prose, PAINT_MUTED, "Press n to switch namespace, or c to switch context.");
    } else {
        prose_add(&prose, PAINT_MUTED, "Loading…");
    }
    prose_draw(&prose, rect_inset(area, 0, area.h > prose.rows + 1), NULL);
}

void list_draw(struct list *list, struct session *session, struct frame *frame, struct rect box,
               bool focused)
{
    const struct workload_list *workloads = session_workloads(session);
    struct scroll *scroll = &list->scroll;
    int count = count_of(list, workloads);
    struct pen border = box_title(frame->canvas, box, "Rollouts", focused);
    if (is_filtered(list)) {
        box_caption(&border, PAINT_WARNING,
                    frame_printf(frame, "%d of %zu match /%s", count,
                                 workload_list_count(workloads), list->filter.text));
    }
    struct table *table =
        table_begin(frame, columns, COUNT(columns), rect_inset(box, 1, 1), scroll, count);
    if (!count) {
        draw_empty(list, session, frame, box_inside(box));
        return;
    }
    if (count > scroll->area.h) {
        box_caption_right(&border, PAINT_MUTED,
                          frame_printf(frame, "%d of %d", scroll->cursor + 1, count));
    }
    table_remember(table, list->widths);
    for (int i = scroll->top; i < scroll_end(scroll); i++)
        add_row(table, frame, row_at(list, workloads, i), !session_namespace(session));
    table_end(table, focused ? CURSOR_LIT : CURSOR_MARKED);
    scroll_draw(scroll, frame->canvas, box);
}
