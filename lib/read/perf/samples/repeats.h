/*
 * A cache in front of decoding. In a plain recording nearly every sample repeats an earlier one in
 * all but its time and period, and is added to the same count. Decoding those too would make
 * the second pass twice as slow.
 */
#pragma once

#include "read/perf/samples/resolver.h"

/*
 * All that a sample's key follows from: its address, task, event, mode and CPU, bit for bit, and
 * never all zero. Where its call chain matters too, the chain's XXH3-128 is laid over them.
 */
typedef struct {
    uint64_t words[2];
} Signature;

typedef struct {
    Signature signature;
    Record record;
} NewSample;

enum { MOST_IN_BATCH = 32 };

typedef struct Repeats Repeats;

/* It is to read `size` bytes. NULL if the recording or the profile is not for the cache. */
Repeats *repeats_new(const Recording *recording, Resolver *resolver, TimeSpan window,
                     uint64_t size);

/* Adds what is left of the repeats to the profile's counts, and frees the cache. */
void repeats_finish(Repeats *repeats);

/*
 * Takes samples from the stream until it has some that are no repeats: at most MOST_IN_BATCH, valid
 * until the stream is next used. Returns how many, or zero if the next record is not for the cache.
 */
size_t repeats_take(Repeats *repeats, Stream *stream, NewSample *new_samples);

/* Says which of the profile's counts a new sample was added to. A zero signature is ignored. */
void repeats_remember(Repeats *repeats, Signature signature, uint32_t count);
