#include "tui/screen/panes/pane.h"

#include <string.h>

#include "core/base/text.h"
#include "tui/widgets/box.h"
#include "tui/widgets/glyphs.h"

struct table *pane_table(const struct pane *pane, const struct column *columns, size_t column_count,
                         const char *const *uids, size_t count)
{
    pane_follow(pane->place, uids, count);
    return table_begin(pane->frame, columns, column_count, rect_inset(pane->box, 1, 1),
                       &pane->place->scroll, (int)count);
}

void pane_table_end(const struct pane *pane, struct table *table)
{
    table_end(table, pane->focused ? CURSOR_LIT : pane->place->uid ? CURSOR_MARKED : CURSOR_HIDDEN);
    scroll_draw(&pane->place->scroll, pane->frame->canvas, pane->box);
}

void pane_point(const struct pane *pane, const char *text)
{
    if (pane->focused)
        pane->frame->pointed = text;
}

const char *pane_child_name(const struct pane *pane, const char *name)
{
    enum { SUFFIX = sizeof "-7d9f8b6c54-x2x4z" - 1, SHORT_NAME = 12 };
    const char *workload = pane->view->name;
    size_t len = strlen(workload);
    bool fits = len <= SHORT_NAME || (int)len + SUFFIX <= pane->box.w * 2 / 5;
    return !fits && text_starts(name, workload) && name[len] == '-'
               ? frame_printf(pane->frame, "…%s", name + len)
               : name;
}

void pane_prose(const struct pane *pane, const struct prose *prose)
{
    prose_draw(prose, box_inside(pane->box), &pane->place->scroll);
    scroll_draw(&pane->place->scroll, pane->frame->canvas, pane->box);
}

void pane_say(const struct pane *pane, enum paint paint, const char *text)
{
    prose_say(pane->frame, box_inside(pane->box), paint, glyphs_sentence(pane->frame, text));
}

void pane_no_history(const struct pane *pane)
{
    if (pane->view->history_known)
        pane_say(pane, PAINT_MUTED, "None.");
    else
        pane_say(pane, PAINT_WARNING, text_or(pane->view->history_problem, "Not known."));
}

void pane_gone(struct frame *frame, struct rect box, const char *title)
{
    box_single(frame->canvas, box, title);
    prose_say(frame, box_inside(box), PAINT_WARNING,
              "This workload was deleted. Press Esc to go back.");
}

void pane_follow(struct place *place, const char *const *uids, size_t count)
{
    struct scroll *scroll = &place->scroll;
    for (size_t i = 0; i < count && place->uid && !scroll->moved; i++)
        if (text_is(uids[i], place->uid))
            scroll->cursor = (int)i;
    scroll->cursor = clamp(scroll->cursor, 0, (int)count - 1);
    if (count && (scroll->moved || place->uid))
        xreplace(&place->uid, uids[scroll->cursor]);
    scroll->moved = false;
}
