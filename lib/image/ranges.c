#include "image/ranges.h"

#include <string.h>

enum { LARGEST_BUCKET = 24 }; /* that is left to an insertion sort */

typedef struct {
    uint64_t address;
    guint index;
} SortKey;

static uint64_t address_at(const GArray *items, size_t size, size_t index)
{
    return *(const uint64_t *)(items->data + index * size);
}

static void insertion_sort(SortKey *keys, guint count)
{
    for (guint i = 1; i < count; i++) {
        SortKey key = keys[i];
        guint at = i;
        for (; at > 0 && keys[at - 1].address > key.address; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

/* Addresses and times are spread quite evenly, so one pass leaves only a few in each bucket. */
static void bucket_sort(SortKey *keys, SortKey *spare, guint count)
{
    uint64_t least = UINT64_MAX, most = 0;
    for (guint i = 0; i < count; i++) {
        least = MIN(least, keys[i].address);
        most = MAX(most, keys[i].address);
    }
    if (least == most)
        return;
    unsigned width = 64 - __builtin_clzll(most - least),
             shift = width - MIN(width, g_bit_storage(count) - 1);
    size_t buckets = ((most - least) >> shift) + 1;
    g_autofree guint *next = g_new0(guint, buckets + 1);
    for (guint i = 0; i < count; i++)
        next[((keys[i].address - least) >> shift) + 1]++;
    for (size_t bucket = 0; bucket < buckets; bucket++)
        next[bucket + 1] += next[bucket];
    for (guint i = 0; i < count; i++)
        spare[next[(keys[i].address - least) >> shift]++] = keys[i];
    for (guint bucket = 0, first = 0; bucket < buckets; first = next[bucket++])
        if (next[bucket] - first > LARGEST_BUCKET)
            bucket_sort(spare + first, keys + first, next[bucket] - first);
    insertion_sort(memcpy(keys, spare, count * sizeof *keys), count);
}

static void sort_items(GArray *items, size_t size)
{
    g_autofree SortKey *keys = g_new(SortKey, items->len);
    g_autofree char *spare = g_malloc_n(items->len, MAX(size, sizeof(SortKey)));
    for (guint i = 0; i < items->len; i++)
        keys[i] = (SortKey){address_at(items, size, i), i};
    bucket_sort(keys, (SortKey *)(void *)spare, items->len);
    memcpy(spare, items->data, items->len * size);
    for (guint i = 0; i < items->len; i++)
        memcpy(items->data + i * size, spare + keys[i].index * size, size);
}

void sort_by_address(GArray *items)
{
    size_t size = g_array_get_element_size(items), sorted = 1;
    while (sorted < items->len &&
           address_at(items, size, sorted - 1) <= address_at(items, size, sorted))
        sorted++;
    if (sorted < items->len)
        sort_items(items, size);
}

static guint first_between(GArray *items, uint64_t address, size_t low, size_t end)
{
    size_t size = g_array_get_element_size(items);
    /* Without a branch, which would be mispredicted at every other step. */
    for (size_t left = end - low; left > 0; left /= 2)
        low += -(size_t)(address_at(items, size, low + left / 2) < address) & (left - left / 2);
    return (guint)low;
}

guint first_from_address(GArray *items, uint64_t address)
{
    return first_between(items, address, 0, items->len);
}

guint first_from_address_near(GArray *items, uint64_t address, guint *near)
{
    size_t size = g_array_get_element_size(items), low = MIN(*near, items->len), end = low;
    for (size_t step = 2; low > 0 && address_at(items, size, low - 1) >= address; step *= 4)
        low -= MIN(step, low);
    for (size_t step = 2; end < items->len && address_at(items, size, end) < address; step *= 4)
        end = MIN(end + step, items->len);
    return *near = first_between(items, address, low, end);
}

void *last_up_to_address(GArray *items, uint64_t address)
{
    size_t count = address == UINT64_MAX ? items->len : first_from_address(items, address + 1);
    return count ? items->data + (count - 1) * g_array_get_element_size(items) : NULL;
}

void *range_holding(GArray *items, uint64_t address)
{
    AddressRange *range = last_up_to_address(items, address);
    return range && address < range->end ? range : NULL;
}
