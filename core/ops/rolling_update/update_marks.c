#include "core/ops/rolling_update/update_marks.h"

#include <string.h>

#include "core/base/text.h"

const char *const update_marks[] = { MARK_NEXT,   MARK_SOURCE,  MARK_DESIRED, MARK_ORIGINAL,
                                     MARK_RENAME, MARK_NEW_KEY, NULL };

bool mark_any(const cJSON *controller)
{
    for (const char *const *mark = update_marks; *mark; mark++)
        if (json_annotation(controller, *mark))
            return true;
    return false;
}

int mark_count(const cJSON *controller, const char *mark, int absent)
{
    int64_t count;
    return text_to_int(json_annotation(controller, mark), 0, INT32_MAX / 4, &count) ? (int)count
                                                                                    : absent;
}

const char *mark_source_uid(const cJSON *controller)
{
    const char *colon = strchr(text_or(json_annotation(controller, MARK_SOURCE), ""), ':');
    return colon ? colon + 1 : NULL;
}
