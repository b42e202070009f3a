#include "image/symbols/hash_index.h"

/* Links are indexes plus one, so that zero ends a chain. */
struct HashIndex {
    uint32_t *hashes;
    uint32_t *next;
    uint32_t *first;
    uint32_t mask;
};

HashIndex *hash_index_new(uint32_t *hashes, uint32_t count)
{
    uint32_t chains = UINT32_C(1) << g_bit_storage(count / 2);
    HashIndex *index = g_new(HashIndex, 1);
    *index = (HashIndex){hashes, g_new(uint32_t, count), g_new0(uint32_t, chains), chains - 1};
    for (uint32_t i = count; i-- > 0;) {
        index->next[i] = index->first[hashes[i] & index->mask];
        index->first[hashes[i] & index->mask] = i + 1;
    }
    return index;
}

void hash_index_free(HashIndex *index)
{
    if (!index)
        return;
    g_free(index->hashes);
    g_free(index->next);
    g_free(index->first);
    g_free(index);
}

GArray *hash_index_find(const HashIndex *index, uint32_t hash)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t link = index->first[hash & index->mask]; link; link = index->next[link - 1])
        if (index->hashes[link - 1] == hash)
            g_array_append_vals(found, &(uint32_t){link - 1}, 1);
    return found;
}
