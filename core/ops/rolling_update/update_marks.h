/* Where a rolling update of ReplicationControllers keeps its progress; see docs/formats.md. */
#ifndef CORE_OPS_ROLLING_UPDATE_UPDATE_MARKS_H
#define CORE_OPS_ROLLING_UPDATE_UPDATE_MARKS_H

#include "core/json/json.h"

#define MARK_NEXT "kubectl.kubernetes.io/next-controller-id"
#define MARK_SOURCE "kubectl.kubernetes.io/update-source-id"
#define MARK_DESIRED "kubectl.kubernetes.io/desired-replicas"
#define MARK_ORIGINAL "kubectl.kubernetes.io/original-replicas"
#define MARK_RENAME "rolltop/rename" /* also the label that keeps the selector from matching */
#define MARK_NEW_KEY "rolltop/new-key"

/* All of them; ends with NULL. */
extern const char *const update_marks[];

bool mark_any(const cJSON *controller);
/* The count in an annotation; `absent` if there is none, or it is no count. */
int mark_count(const cJSON *controller, const char *mark, int absent);
/* The uid of the controller that this one takes its pods from, or NULL. */
const char *mark_source_uid(const cJSON *controller);

#endif
