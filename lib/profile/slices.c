#include "profile/slices.h"

uint32_t usual_interval(uint64_t duration)
{
    static const uint32_t intervals[] = {10,    50,    250,   500,    1000,   5000,
                                         10000, 30000, 60000, 300000, 600000, 3600000};
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(intervals) &&
           duration / MILLISECOND > (uint64_t)SLICES_KEPT * intervals[i])
        i++;
    return (uint32_t)MAX(intervals[i], MIN(duration / MILLISECOND, UINT32_MAX) / MOST_SLICES + 1);
}

uint32_t shown_interval(const Origin *origin, uint32_t asked)
{
    uint64_t slices = MAX(((uint64_t)asked + origin->interval - 1) / origin->interval, 1);
    while (!asked && origin->duration / MILLISECOND / (slices * origin->interval) >= SLICES_SHOWN)
        slices *= 2;
    return (uint32_t)MIN(slices, UINT32_MAX / origin->interval) * origin->interval;
}

uint64_t slice_end(const Origin *origin, uint64_t time, uint64_t end)
{
    uint32_t slice = slice_at(origin, time);
    if (slice == slice_at(origin, end))
        return end;
    return origin->start + ((uint64_t)slice + origin->interval) * MILLISECOND;
}

void profile_add_span(Profile *profile, SampleKey key, uint64_t start, uint64_t end)
{
    for (uint64_t from = start, until; from < end; from = until) {
        until = slice_end(&profile->origin, from, end);
        key.time = slice_at(&profile->origin, from);
        profile_add_count(profile, key, (Amount){from == start, until - from});
    }
}

void profile_keep_slices(Profile *profile, uint64_t first, uint64_t end)
{
    g_auto(Interner) all = profile->counts;
    interner_init(&profile->counts, sizeof(SampleKey), sizeof(Count));
    for (uint32_t i = 0; i < all.count; i++) {
        const Count *count = interner_item(&all, i);
        if (count->key.time >= first && count->key.time < end)
            profile_add_count(profile, count->key, count->amount);
    }
}
