/* A recorder that was stopped or asleep writes nothing, which would play as a quiet cluster. */
#ifndef CORE_RECORD_GAPS_H
#define CORE_RECORD_GAPS_H

#include "core/record/recording.h"

/* Adds the entries that make every live resource stale wherever a tick is missing. */
void gaps_mark(struct recording *recording);

#endif
