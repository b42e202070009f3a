#include "base/interner.h"

enum { FIRST_ITEMS = 8 };

/* The table is kept at most half full. */
static size_t capacity(const Interner *interner)
{
    return ((size_t)interner->mask + 1) / 2;
}

/* An empty table already has its first block. */
static size_t block_count(const Interner *interner)
{
    return interner->count ? (interner->count - 1) / ITEMS_PER_BLOCK + 1 : 1;
}

static size_t items_in_block(const Interner *interner, size_t block)
{
    return MIN(interner->count - block * ITEMS_PER_BLOCK, ITEMS_PER_BLOCK);
}

static void place(Interner *interner, InternerSlot slot)
{
    uint32_t at = slot.hash;
    while (interner->slots[at & interner->mask].id)
        at++;
    interner->slots[at & interner->mask] = slot;
}

static void resize(Interner *interner, size_t slot_count)
{
    g_autofree InternerSlot *old = interner->slots;
    size_t old_count = old ? (size_t)interner->mask + 1 : 0;
    interner->slots = g_new0(InternerSlot, slot_count);
    interner->mask = (uint32_t)(slot_count - 1);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].id)
            place(interner, old[i]);
}

void interner_init(Interner *interner, size_t key_size, size_t item_size)
{
    g_assert(key_size % sizeof(uint64_t) == 0 && key_size <= item_size);
    *interner = (Interner){.key_size = key_size, .item_size = item_size};
    resize(interner, 2 * FIRST_ITEMS);
    interner->blocks = g_new(uint8_t *, 1);
    interner->blocks[0] = g_malloc(FIRST_ITEMS * item_size);
}

void interner_clear(Interner *interner)
{
    g_free(interner->slots);
    for (size_t i = 0; interner->blocks && i < block_count(interner); i++)
        g_free(interner->blocks[i]);
    g_free(interner->blocks);
    *interner = (Interner){0};
}

void interner_empty(Interner *interner)
{
    /* A table that was well used is likely to be so again, and need not grow once more. */
    if (capacity(interner) <= MAX(FIRST_ITEMS, MIN(4 * (size_t)interner->count, ITEMS_PER_BLOCK))) {
        memset(interner->slots, 0, sizeof *interner->slots * 2 * capacity(interner));
        interner->count = 0;
    } else {
        Interner old = *interner;
        interner_init(interner, old.key_size, old.item_size);
        interner_clear(&old);
    }
}

GArray *interner_list(const Interner *interner, GArray *array)
{
    for (size_t i = 0; i < block_count(interner); i++)
        g_array_append_vals(array, interner->blocks[i], (guint)items_in_block(interner, i));
    return array;
}

void interner_seal(Interner *interner, const uint32_t *new_ids)
{
    g_clear_pointer(&interner->slots, g_free);
    g_auto(Interner) old = *interner;
    interner->blocks = g_new(uint8_t *, block_count(&old));
    for (size_t i = 0; i < block_count(&old); i++)
        interner->blocks[i] = g_malloc(items_in_block(&old, i) * old.item_size);
    for (uint32_t id = 0; id < old.count; id++)
        memcpy(interner_item(interner, new_ids[id]), interner_item(&old, id), old.item_size);
}

static void make_room_for_item(Interner *interner)
{
    size_t count = interner->count;
    if (count >= FIRST_ITEMS && count < ITEMS_PER_BLOCK && (count & (count - 1)) == 0) {
        interner->blocks[0] = g_realloc(interner->blocks[0], 2 * count * interner->item_size);
    } else if (count > 0 && count % ITEMS_PER_BLOCK == 0) {
        size_t block = count / ITEMS_PER_BLOCK;
        interner->blocks = g_renew(uint8_t *, interner->blocks, (size_t)1 << g_bit_storage(block));
        interner->blocks[block] = g_malloc((size_t)ITEMS_PER_BLOCK * interner->item_size);
    }
}

uint32_t interner_append(Interner *interner, const void *key, uint32_t hash)
{
    if (interner->count == capacity(interner))
        resize(interner, 4 * capacity(interner));
    make_room_for_item(interner);
    uint8_t *item = interner_item(interner, interner->count++);
    memcpy(item, key, interner->key_size);
    memset(item + interner->key_size, 0, interner->item_size - interner->key_size);
    place(interner, (InternerSlot){.hash = hash, .id = interner->count});
    return interner->count - 1;
}

void interner_prefetch(const Interner *interner, const void *keys, size_t stride, size_t count)
{
    const InternerSlot *slots[MOST_PREFETCHED];
    for (size_t i = 0; i < count; i++) {
        uint32_t hash = interner_hash((const uint8_t *)keys + i * stride, interner->key_size);
        __builtin_prefetch(slots[i] = &interner->slots[hash & interner->mask]);
    }
    /* A free slot leads to the first item, which is harmless and saves a branch. */
    for (size_t i = 0; i < count; i++) {
        const uint8_t *item = interner_item(interner, slots[i]->id - (slots[i]->id != 0));
        __builtin_prefetch(item);
        __builtin_prefetch(item + interner->item_size - 1);
        __asm__ volatile(""); /* or gcc drops the loop, as one without effect */
    }
}
