#include "core/update_marks.h"

#include <string.h>

#include "core/text.h"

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
