/* Plays a whole recording once, to observe of each workload what rolltop would have seen live. */
#ifndef CORE_RECORD_FIRST_PASS_H
#define CORE_RECORD_FIRST_PASS_H

#include "core/record/recording.h"
#include "core/rollout/observation_log.h"
#include "core/rollout/workload_list.h"

/*
 * A look at a workload costs as much as it has pods. To keep the whole in proportion to the
 * recording, a large one that keeps changing is looked at only at intervals, and when its spec
 * changes.
 */
void first_pass_run(const struct recording *recording, const struct scope *scope,
                    struct observation_log *log);

#endif
