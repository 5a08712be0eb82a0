#include "tui/screen/dialogs/quit.h"

#include "tui/screen/dialogs/dialog.h"
#include "tui/screen/keymap.h"
#include "tui/screen/task.h"

static void draw(struct layer *layer, struct frame *frame, struct rect body)
{
    const struct task *task = task_running(layer->screen);
    struct prose prose = prose_new(frame, dialog_width(body, DIALOG_NARROW));
    if (task) {
        prose_add(&prose, PAINT_STRONG, task->title);
        prose_add(&prose, PAINT_TEXT,
                  " is still running. Quitting stops it where it is, and undoes nothing.");
    } else {
        prose_add(&prose, PAINT_TEXT, "The operation is no longer running.");
    }
    dialog_draw_prose(layer, body, "Quit?", &prose);
}

void quit_ask(struct screen *screen, int unused)
{
    static const struct layer_type type = { SCOPE_QUIT, .dialog = true, .draw = draw };
    if (task_running(screen))
        screen_push(screen, &type, sizeof(struct layer));
    else
        quit_now(screen, unused);
}

void quit_now(struct screen *screen, int unused)
{
    (void)unused;
    screen->quit = true;
}
