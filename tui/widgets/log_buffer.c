#include "tui/widgets/log_buffer.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"

static void drop_oldest(struct log_buffer *buffer)
{
    buffer->bytes -= strlen(buffer->lines[buffer->first]);
    free(buffer->lines[buffer->first]);
    buffer->first = (buffer->first + 1) % LOG_LINES;
    buffer->count--;
}

size_t log_buffer_add(struct log_buffer *buffer, const char *text)
{
    struct buf clean = { 0 };
    text_clean(&clean, text);
    size_t dropped = 0;
    for (; buffer->count == LOG_LINES || (buffer->count && buffer->bytes + clean.len > LOG_BYTES);
         dropped++)
        drop_oldest(buffer);
    buffer->lines[(buffer->first + buffer->count++) % LOG_LINES] = xstrdup(buf_text(&clean));
    buffer->bytes += clean.len;
    buf_free(&clean);
    return dropped;
}

const char *log_buffer_line(const struct log_buffer *buffer, size_t index)
{
    return buffer->lines[(buffer->first + index) % LOG_LINES];
}

void log_buffer_clear(struct log_buffer *buffer)
{
    while (buffer->count)
        drop_oldest(buffer);
}
