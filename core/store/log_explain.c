#include "core/store/log_explain.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"

enum { LINE_BYTES = 400 };

void log_explain(struct buf *out, const char *log)
{
    size_t end = strlen(log);
    while (end && strchr(" \t\r\n", log[end - 1]))
        end--;
    size_t start = end;
    while (start && log[start - 1] != '\n')
        start--;
    char *line = xstrndup(log + start, MIN(end - start, (size_t)LINE_BYTES));
    text_clean(out, line);
    free(line);
}
