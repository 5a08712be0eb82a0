/* A hash table from text to pointers. Keys are borrowed: keep each inside its value. */
#ifndef CORE_BASE_MAP_H
#define CORE_BASE_MAP_H

#include "core/base/mem.h"

/* Start from { 0 }. */
struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

uint64_t map_hash(const char *text);
void *map_get(const struct map *map, const char *key);
/* Replaces both key and value of an equal key. The value must not be NULL. */
void map_put(struct map *map, const char *key, void *value);
/* Returns the value that was removed, or NULL. */
void *map_remove(struct map *map, const char *key);
/* Walks the values in no order, from *cursor = 0, until NULL. Do not change the map meanwhile. */
void *map_next(const struct map *map, size_t *cursor);
void map_free(struct map *map);

#endif
