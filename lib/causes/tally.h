/* Samples added up by a number: a line, a page, a thread or a function. */
#pragma once

#include "base/interner.h"

typedef struct {
    uint64_t key;
    double samples;
    bool is_hot; /* of a line; see footprint.h */
} Tally;

static inline void tallies_init(Interner *tallies)
{
    interner_init(tallies, sizeof(uint64_t), sizeof(Tally));
}

static inline Tally *tally_of(Interner *tallies, uint64_t key)
{
    return interner_get(tallies, &key, sizeof key);
}
