/* Label selectors, in kubectl's syntax. */
#ifndef CORE_KUBE_SELECTOR_H
#define CORE_KUBE_SELECTOR_H

#include "core/base/error.h"
#include "core/json/json.h"

struct selector;

/* NULL, with ERR_USAGE, if the text is none. An empty one matches everything. */
const struct selector *selector_parse(struct arena *arena, const char *text, struct error *err);
/* `labels` is an object, or NULL. */
bool selector_matches(const struct selector *selector, const cJSON *labels);
/* A LabelSelector, or a plain map of labels, as text. */
const char *selector_text(struct arena *arena, const cJSON *spec);

#endif
