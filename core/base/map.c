#include "core/base/map.h"

#include <stdlib.h>
#include <string.h>

struct map_slot {
    const char *key;
    void *value;
    uint64_t hash;
};

uint64_t map_hash(const char *text)
{
    size_t left = strlen(text);
    uint64_t hash = left;
    for (size_t step; left; text += step, left -= step) {
        uint64_t word = 0;
        step = MIN(left, sizeof word);
        /* A copy of a fixed size is one instruction; any other is a call. */
        if (step == sizeof word)
            memcpy(&word, text, sizeof word);
        else
            for (size_t i = 0; i < step; i++)
                word |= (uint64_t)(unsigned char)text[i] << 8 * i;
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    hash *= 0xff51afd7ed558ccdU;
    return hash ^ hash >> 32;
}

/* The slot that holds the key, or the empty one where it would go. */
static struct map_slot *probe(const struct map *map, const char *key, uint64_t hash)
{
    size_t mask = map->capacity - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        struct map_slot *slot = &map->slots[at];
        if (!slot->key || (slot->hash == hash && !strcmp(slot->key, key)))
            return slot;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = MAX(old.capacity * 2, 16);
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *probe(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
    free(old.slots);
}

void *map_get(const struct map *map, const char *key)
{
    return map->count ? probe(map, key, map_hash(key))->value : NULL;
}

void map_put(struct map *map, const char *key, void *value)
{
    if ((map->count + 1) * 5 > map->capacity * 4)
        grow(map);
    uint64_t hash = map_hash(key);
    struct map_slot *slot = probe(map, key, hash);
    map->count += !slot->key;
    *slot = (struct map_slot){ key, value, hash };
}

void *map_remove(struct map *map, const char *key)
{
    if (!map->count)
        return NULL;
    struct map_slot *slot = probe(map, key, map_hash(key));
    void *value = slot->value;
    if (!slot->key)
        return NULL;
    /* Pull later slots back over the hole, so that no probe ends early and no tombstone stays. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].key; at = (at + 1) & mask) {
        if (((at - map->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole] = (struct map_slot){ 0 };
    map->count--;
    return value;
}

void *map_next(const struct map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        void *value = map->slots[(*cursor)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){ 0 };
}
