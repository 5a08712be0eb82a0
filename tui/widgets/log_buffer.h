/* The end of a log: the oldest lines make way, so memory stays bounded. */
#ifndef TUI_WIDGETS_LOG_BUFFER_H
#define TUI_WIDGETS_LOG_BUFFER_H

#include <stddef.h>

#define LOG_LINES 5000
#define LOG_BYTES ((size_t)2 << 20)

/* Starts zeroed. */
struct log_buffer {
    char *lines[LOG_LINES];
    size_t first, count, bytes;
};

/* Keeps the printable part of `text`. Returns how many old lines were dropped for it. */
size_t log_buffer_add(struct log_buffer *buffer, const char *text);

/* Oldest first. */
const char *log_buffer_line(const struct log_buffer *buffer, size_t index);

void log_buffer_clear(struct log_buffer *buffer);

#endif
