#include "core/base/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* Blocks grow, because most arenas hold little: each request has one, in each context. */
enum { FIRST_BLOCK = 512, BLOCK_SIZE = 32 * 1024 };

struct arena_block {
    struct arena_block *previous;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

void *arena_take(struct arena *arena, size_t size)
{
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct arena_block *block = arena->block;
    if (!block || block->size - block->used < size) {
        size_t usual = block ? MIN(4 * block->size, (size_t)BLOCK_SIZE) : FIRST_BLOCK;
        size_t room = MAX(size, usual);
        block = xmalloc(sizeof *block + room);
        *block = (struct arena_block){ .previous = arena->block, .size = room };
        arena->block = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    return memset(arena_take(arena, count * size), 0, count * size);
}

void *arena_grow(struct arena *arena, void *array, size_t count, size_t size)
{
    /* The capacity is implied: four, then each power of two. */
    if (!array || (count >= 4 && !(count & (count - 1)))) {
        void *larger = arena_take(arena, MAX(count * 2, 4) * size);
        array = array ? memcpy(larger, array, count * size) : larger;
    }
    memset((char *)array + count * size, 0, size);
    return array;
}

char *arena_strndup(struct arena *arena, const char *text, size_t len)
{
    char *copy = arena_take(arena, len + 1);
    if (len)
        memcpy(copy, text, len);
    copy[len] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_adopt(struct arena *arena, struct buf *buf)
{
    char *text = arena_strndup(arena, buf->data, buf->len);
    buf_free(buf);
    return text;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
    struct buf text = { 0 };
    buf_vprintf(&text, format, args);
    return arena_adopt(arena, &text);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

void arena_reset(struct arena *arena)
{
    struct arena_block *kept = NULL;
    for (struct arena_block *block = arena->block, *previous; block; block = previous) {
        previous = block->previous;
        if (kept || block->size > BLOCK_SIZE)
            free(block);
        else
            kept = block;
    }
    if (kept)
        *kept = (struct arena_block){ .size = kept->size };
    arena->block = kept;
}

void arena_free(struct arena *arena)
{
    arena_reset(arena);
    free(arena->block);
    arena->block = NULL;
}
