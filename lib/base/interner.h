/*
 * The hash table on the per-sample path: it gives each distinct key a dense id, in order of first
 * appearance. The items are in blocks, since fresh memory to grow an array into would cost more
 * than filling it.
 *
 * An item starts with its key. Keys are compared as bytes, so a key type has no padding, and its
 * size is a multiple of eight. Adding may move the items: hold ids, not pointers.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define NOT_INTERNED UINT32_MAX

enum { ITEMS_PER_BLOCK = 1024, MOST_PREFETCHED = 32 };

typedef struct {
    uint32_t hash;
    uint32_t id; /* plus one; zero marks a free slot */
} InternerSlot;

typedef struct {
    InternerSlot *slots;
    uint8_t **blocks; /* the first grows to its full size before there is a second */
    uint32_t mask;
    uint32_t count;
    uint32_t key_size;
    uint32_t item_size;
} Interner;

void interner_init(Interner *interner, size_t key_size, size_t item_size);
void interner_clear(Interner *interner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Interner, interner_clear)

/* Forgets all items. */
void interner_empty(Interner *interner);

/* Appends the items to an array of such, and returns that. */
GArray *interner_list(const Interner *interner, GArray *array);

/* Gives the items new ids, and keeps only them: no key can be found or added afterwards. */
void interner_seal(Interner *interner, const uint32_t *new_ids);

/* Appends an item for a key known to be new; the rest of the item is zeroed. */
uint32_t interner_append(Interner *interner, const void *key, uint32_t hash);

static inline void *interner_item(const Interner *interner, uint32_t id)
{
    return interner->blocks[id / ITEMS_PER_BLOCK] +
           (size_t)(id % ITEMS_PER_BLOCK) * interner->item_size;
}

static inline uint32_t interner_hash(const void *key, size_t size)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const uint8_t *)key + at, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return (uint32_t)((hash * 0xd6e8feb86659fd93) >> 32);
}

static inline uint32_t interner_probe(const Interner *interner, const void *key, size_t size,
                                      uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        InternerSlot slot = interner->slots[at & interner->mask];
        if (!slot.id)
            return NOT_INTERNED;
        if (slot.hash == hash && memcmp(interner_item(interner, slot.id - 1), key, size) == 0)
            return slot.id - 1;
    }
}

/* Fetches what looking up several keys will need, so that their cache misses overlap. */
void interner_prefetch(const Interner *interner, const void *keys, size_t stride, size_t count);

/* Callers repeat the key's size so that the compiler can unroll the hash and the comparison. */
static inline uint32_t interner_find(const Interner *interner, const void *key, size_t size)
{
    return interner_probe(interner, key, size, interner_hash(key, size));
}

static inline uint32_t interner_add(Interner *interner, const void *key, size_t size)
{
    uint32_t hash = interner_hash(key, size), id = interner_probe(interner, key, size, hash);
    return id != NOT_INTERNED ? id : interner_append(interner, key, hash);
}

/* The item for a key, added if need be. */
static inline void *interner_get(Interner *interner, const void *key, size_t size)
{
    uint32_t id = interner_add(interner, key, size);
    return interner_item(interner, id);
}
