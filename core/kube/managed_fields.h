/*
 * Server-side apply refuses to change a field that another manager owns, and leaves behind one that
 * it does not own. So after a write, rolltop gives what it came to own back to whoever applies.
 */
#ifndef CORE_KUBE_MANAGED_FIELDS_H
#define CORE_KUBE_MANAGED_FIELDS_H

#include "core/json/json.h"

/* The entry of the manager that applies the object's spec server-side, or NULL. */
const cJSON *managed_applier(const cJSON *object);
/* `pointer` is a JSON Pointer through maps. */
bool managed_owns(const cJSON *entry, const char *pointer);
/* After that JSON Patch, rolltop would own something that managed_hand_over gives back. */
bool managed_patch_takes(struct arena *arena, const cJSON *object, const char *patch);
/*
 * A JSON Patch that gives back the pod template, and any other field that an applier owned in
 * `before`. NULL if rolltop owns none of them.
 */
const char *managed_hand_over(struct arena *arena, const cJSON *object, const cJSON *before);

#endif
