#include "image/ranges.h"

#include <string.h>

typedef struct {
    uint64_t address;
    guint index;
} SortKey;

static uint64_t address_at(const GArray *items, size_t size, size_t index)
{
    return *(const uint64_t *)(items->data + index * size);
}

/* One stable pass of a radix sort, by the byte at `shift`. */
static void distribute(const SortKey *from, SortKey *to, guint count, unsigned shift)
{
    guint next[UINT8_MAX + 2] = {0};
    for (guint i = 0; i < count; i++)
        next[(uint8_t)(from[i].address >> shift) + 1]++;
    for (guint byte = 0; byte < UINT8_MAX; byte++)
        next[byte + 1] += next[byte];
    for (guint i = 0; i < count; i++)
        to[next[(uint8_t)(from[i].address >> shift)]++] = from[i];
}

/* Quicker than comparing, since the addresses of one file differ in only about three bytes. */
static void radix_sort(GArray *items, size_t size)
{
    g_autofree SortKey *both = g_new(SortKey, 2 * (size_t)items->len);
    SortKey *keys = both, *spare = both + items->len;
    uint64_t differing = 0;
    for (guint i = 0; i < items->len; i++) {
        keys[i] = (SortKey){address_at(items, size, i), i};
        differing |= keys[i].address ^ keys[0].address;
    }
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(differing >> shift))
            continue;
        SortKey *sorted = spare;
        distribute(keys, sorted, items->len, shift);
        spare = keys;
        keys = sorted;
    }
    g_autofree char *unsorted = g_memdup2(items->data, items->len * size);
    for (guint i = 0; i < items->len; i++)
        memcpy(items->data + i * size, unsorted + keys[i].index * size, size);
}

void sort_by_address(GArray *items)
{
    size_t size = g_array_get_element_size(items), sorted = 1;
    while (sorted < items->len &&
           address_at(items, size, sorted - 1) <= address_at(items, size, sorted))
        sorted++;
    if (sorted < items->len)
        radix_sort(items, size);
}

guint first_from_address(GArray *items, uint64_t address)
{
    size_t size = g_array_get_element_size(items);
    size_t low = 0;
    /* Without a branch, which would be mispredicted at every other step. */
    for (size_t left = items->len; left > 0; left /= 2)
        low += -(size_t)(address_at(items, size, low + left / 2) < address) & (left - left / 2);
    return (guint)low;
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
