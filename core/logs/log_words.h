/* A finished comparison of logs in words, the same on the screen and in a command. */
#ifndef CORE_LOGS_LOG_WORDS_H
#define CORE_LOGS_LOG_WORDS_H

#include "core/logs/log_compare.h"

/* As in the JSON output: "new", "more", "unsure", "less", "same" or "unknown". */
const char *log_change_name(enum log_change change);

/* What was found, or why nothing could be compared. It has no full stop. */
const char *log_words_verdict(struct arena *arena, const struct log_comparison *comparison,
                              enum tone *tone);
/* "revision 8: 412 lines from 2 of 12 pods, over about 3m each". */
const char *log_words_sample(struct arena *arena, const struct log_sample *sample);
/* Sentences on what was not read, and what follows from that. The list ends with NULL. */
const char **log_words_gaps(struct arena *arena, const struct log_comparison *comparison);

/* A group's count or rate on one side; "?" if that side could not be read. */
const char *log_words_count(struct arena *arena, const struct log_comparison *comparison,
                            const struct log_group *group, enum log_side side);
const char *log_words_rate(struct arena *arena, const struct log_comparison *comparison,
                           const struct log_group *group, enum log_side side);

#endif
