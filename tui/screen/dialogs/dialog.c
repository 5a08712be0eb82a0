#include "tui/screen/dialogs/dialog.h"

#include <string.h>

#include "core/base/text.h"
#include "tui/screen/panes/footer.h"
#include "tui/widgets/abridge.h"
#include "tui/widgets/box.h"

/* On each side: the border, a margin, and a column that parts it from what lies behind. */
enum { SIDE = 4, CHROME_ROWS = 4, TITLE_MARGIN = 4, MOST_COMPARED = 1000 };

int dialog_width(struct rect body, int wanted)
{
    return MIN(wanted, body.w - 2 * SIDE);
}

/* A title ends in its target's name, which must not come to look like another's. */
static const char *fit_title(const struct screen *screen, struct frame *frame, const char *title,
                             int width)
{
    if (text_width(title) <= width || !strchr(title, '/'))
        return title;
    const struct workload_list *workloads = session_workloads(screen->session);
    size_t count = MIN(workload_list_count(workloads), MOST_COMPARED);
    const char **names = arena_array(frame->arena, count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = workload_list_row(workloads, i)->name;
    return abridge_name(frame->arena, title, width, names, count);
}

struct dialog dialog_draw(const struct layer *layer, struct frame *frame, struct rect body,
                          const char *title, int width, int rows)
{
    struct canvas *canvas = frame->canvas;
    int padding = rows + CHROME_ROWS < body.h;
    int height = MIN(rows + CHROME_ROWS + padding, body.h);
    struct rect halo = { body.x + (body.w - width) / 2 - SIDE, body.y + (body.h - height) * 2 / 5,
                         width + 2 * SIDE, height };
    struct dialog dialog = { .box = rect_inset(halo, 1, 0) };
    canvas_clear(canvas, halo, PAINT_SCREEN);
    canvas_clear(canvas, dialog.box, PAINT_DIALOG);
    box_single(canvas, dialog.box,
               fit_title(layer->screen, frame, title, dialog.box.w - TITLE_MARGIN));

    dialog.inside = rect_inset(halo, SIDE, 1);
    rect_take_top(&dialog.inside, padding);
    dialog.keys = pen_at(canvas, rect_take_bottom(&dialog.inside, 2), 1);
    footer_hints(layer, frame, &dialog.keys);
    return dialog;
}

struct dialog dialog_draw_prose(const struct layer *layer, struct rect body, const char *title,
                                const struct prose *prose)
{
    struct frame *frame = prose->frame;
    struct dialog dialog = dialog_draw(layer, frame, body, title, prose->width, prose->rows);
    prose_draw(prose, dialog.inside, layer->scroll);
    if (!layer->scroll)
        return dialog;
    scroll_draw(layer->scroll, frame->canvas, dialog.box);
    int below = prose->rows - scroll_end(layer->scroll);
    if (below > 0)
        pen_right(&dialog.keys, PAINT_WARNING, frame_printf(frame, "↓ %d more", below));
    return dialog;
}

void dialog_add_place(struct prose *prose, const struct session *session, const char *namespace)
{
    prose_line(prose, PAINT_MUTED, "context ");
    int rows = prose->rows;
    prose_printf(prose, PAINT_CONTEXT, " %s ", session_context(session));
    if (!namespace)
        return;
    bool fits = prose->rows == rows &&
                prose->x + text_width("   namespace ") + text_width(namespace) <= prose->width;
    if (fits)
        prose_add(prose, PAINT_MUTED, "   namespace ");
    else
        prose_line(prose, PAINT_MUTED, "namespace ");
    prose_add(prose, PAINT_STRONG, namespace);
}
