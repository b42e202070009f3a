/* Finding the items of an array that have a hash. Quicker to build than a GHashTable. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct HashIndex HashIndex;

/* Takes `hashes`, one for each item. */
HashIndex *hash_index_new(uint32_t *hashes, uint32_t count);
void hash_index_free(HashIndex *index);

/* Their uint32_t indexes, in rising order. */
GArray *hash_index_find(const HashIndex *index, uint32_t hash);
