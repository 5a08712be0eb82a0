/* The workload that a dialog was opened on. It keeps it, whatever the list does meanwhile. */
#ifndef TUI_SCREEN_DIALOGS_SUBJECT_H
#define TUI_SCREEN_DIALOGS_SUBJECT_H

#include "core/ops/action/action.h"
#include "tui/screen/screen.h"

struct subject {
    const struct kind *kind;
    char *uid, *namespace, *name;
};

struct subject subject_of(const struct rollout_view *view);
void subject_free(struct subject *subject);

/* "Scale deploy/web", in the screen's arena. */
const char *subject_title(struct screen *screen, const struct subject *subject,
                          const struct action *action);

/* Aims the request at the subject, and opens its plan. */
void subject_plan(struct screen *screen, const struct subject *subject,
                  struct action_request request);

#endif
