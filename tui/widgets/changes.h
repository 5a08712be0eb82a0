/* The difference between two pod templates, laid out for reading. */
#ifndef TUI_WIDGETS_CHANGES_H
#define TUI_WIDGETS_CHANGES_H

#include "core/kube/template.h"
#include "tui/widgets/prose.h"

/* Both are JSON text. */
void changes_add(struct prose *prose, const char *before, const char *after);

/* The same for templates, either of which may be NULL for unknown. */
void changes_between(struct prose *prose, const struct pod_template *before,
                     const struct pod_template *after);

#endif
