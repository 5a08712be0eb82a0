/* The history: every revision that is kept, newest first. */
#include "tui/screen/panes/pane.h"

#include "core/rollout/diff.h"
#include "tui/widgets/box.h"
#include "tui/widgets/glyphs.h"

static const struct column columns[] = {
    { "REV", .flags = COLUMN_RIGHT },
    { "", .flags = COLUMN_CLOSE },
    { "ROLE", .rank = 3 },
    { "PHASE", .rank = 4 },
    { "AGE", .rank = 1, .flags = COLUMN_RIGHT },
    { "IMAGE", .least = 14, .flags = COLUMN_TAIL },
    { "CHANGE-CAUSE", .least = 12, .rank = 2 },
    { "CHANGED", .least = 20, .rank = 5, .flags = COLUMN_SPARE },
};

static const char *change_text(struct frame *frame, const struct revision *older,
                               const struct revision *newer)
{
    if (!older->template || !newer->template)
        return NULL;
    struct diff diff = diff_templates(frame->arena, template_json(frame->arena, older->template),
                                      template_json(frame->arena, newer->template));
    return diff_summary(frame->arena, &diff, "→");
}

const char **revisions_uids(struct frame *frame, const struct rollout_view *view)
{
    const char **uids = arena_array(frame->arena, view->revision_count, sizeof *uids);
    for (size_t i = 0; i < view->revision_count; i++)
        uids[i] = view->revisions[i].uid;
    return uids;
}

void revisions_table(const struct pane *pane, const char *const *marks)
{
    const struct rollout_view *view = pane->view;
    struct frame *frame = pane->frame;
    if (!view->revision_count) {
        pane_no_history(pane);
        return;
    }
    const char **uids = revisions_uids(frame, view);
    struct table *table = pane_table(pane, columns, COUNT(columns), uids, view->revision_count);
    for (int i = pane->place->scroll.top; i < scroll_end(&pane->place->scroll); i++) {
        const struct revision *revision = &view->revisions[i];
        unsigned roles = revision->roles & ~(unsigned)ROLE_OLD;
        /* Comparing templates is too dear to do for every row of every frame unasked. */
        bool compare = pane->zoomed && i + 1 < (int)view->revision_count;
        table_text(table, PAINT_STRONG, glyphs_number(frame, revision->number));
        table_text(table, PAINT_KEY, marks ? marks[i] : NULL);
        table_text(table, glyphs_of_roles(roles), glyphs_roles(frame, roles));
        table_text(table, PAINT_TEXT, revision->phase);
        table_text(table, PAINT_MUTED, frame_age(frame, revision->created));
        table_text(table, PAINT_TEXT, glyphs_images(frame, view, revision->template));
        table_text(table, PAINT_MUTED, revision->change_cause);
        table_text(table, PAINT_TEXT, compare ? change_text(frame, revision + 1, revision) : NULL);
    }
    pane_table_end(pane, table);
}

void revisions_draw(const struct pane *pane)
{
    box_title(pane->frame->canvas, pane->box, "Revisions", pane->focused);
    revisions_table(pane, NULL);
}
