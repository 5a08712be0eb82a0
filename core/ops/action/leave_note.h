/* The note that an action leaves on its target. */
#ifndef CORE_OPS_ACTION_LEAVE_NOTE_H
#define CORE_OPS_ACTION_LEAVE_NOTE_H

#include "core/ops/action/planner.h"

/*
 * Call it once, just before the plan's first write is sent, since the note holds the time. It joins
 * a patch of the target if the plan has one, and returns NULL. Otherwise a reason needs a write of
 * its own, which is returned: send that last, and do not let its failure fail the action.
 */
const struct write *plan_leave_note(struct planner *planner, millis now);

#endif
