/* Many small allocations that are freed together. Start from { 0 }. */
#ifndef CORE_BASE_ARENA_H
#define CORE_BASE_ARENA_H

#include "core/base/buf.h"

struct arena {
    struct arena_block *block;
};

/* Not zeroed. */
void *arena_take(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* Zeroed. */
void *arena_array(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* NULL stays NULL. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t len);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list args) PRINTF_LIKE(2, 0);
/* Moves the buffer's text into the arena and frees the buffer. */
char *arena_adopt(struct arena *arena, struct buf *buf);
/* Forgets every allocation, but keeps a block for the next round. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

/*
 * Appends a zeroed element to an array that only this macro has grown, and yields its address.
 * Earlier elements may move.
 */
/* NOLINTBEGIN(bugprone-sizeof-expression): the elements may be pointers */
#define ARENA_PUSH(arena, array, count)                                                            \
    ((array) = arena_grow(arena, array, count, sizeof *(array)), &(array)[(count)++])
/* NOLINTEND(bugprone-sizeof-expression) */
void *arena_grow(struct arena *arena, void *array, size_t count, size_t size)
    __attribute__((returns_nonnull));

#endif
