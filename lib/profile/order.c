/* Putting the locations and the counts in order of address. */
#include "profile/details.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

typedef struct {
    uint32_t place;
    uint32_t index;
} Placed;

/* Nearness is all that matters, so a few bits of the module and of the position will do. */
static uint32_t place_of(const Location *location)
{
    return location->module << 24 ^ (uint32_t)location->position;
}

/* One stable pass of a radix sort. */
static void distribute(const Placed *from, Placed *to, uint32_t count, unsigned shift)
{
    uint32_t next[DIGITS + 1] = {0};
    for (uint32_t i = 0; i < count; i++)
        next[(from[i].place >> shift) % DIGITS + 1]++;
    for (uint32_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (uint32_t i = 0; i < count; i++)
        to[next[(from[i].place >> shift) % DIGITS]++] = from[i];
}

/* The new id of each location. The unknown one stays first. */
static LocationId *rank_locations(const Profile *profile)
{
    uint32_t count = profile->locations.count;
    g_autofree Placed *first = g_new(Placed, count);
    g_autofree Placed *second = g_new(Placed, count);
    for (LocationId id = 0; id < count; id++)
        first[id] = (Placed){place_of(profile_location(profile, id)), id};
    distribute(first, second, count, 0);
    distribute(second, first, count, DIGIT_BITS);
    distribute(first, second, count, 2 * DIGIT_BITS);
    LocationId *ranks = g_new(LocationId, count);
    for (uint32_t i = 0; i < count; i++)
        ranks[second[i].index] = i;
    return ranks;
}

/* The new index of each count: by location, and then as they were. */
static uint32_t *rank_counts(const Profile *profile)
{
    g_autofree uint32_t *next = g_new0(uint32_t, (size_t)profile->locations.count + 1);
    uint32_t *ranks = g_new(uint32_t, profile->counts.count);
    for (uint32_t i = 0; i < profile->counts.count; i++)
        next[(ranks[i] = profile_count(profile, i)->key.location) + 1]++;
    for (LocationId id = 1; id < profile->locations.count; id++)
        next[id] += next[id - 1];
    for (uint32_t i = 0; i < profile->counts.count; i++)
        ranks[i] = next[ranks[i]]++;
    return ranks;
}

static void renumber_locations(Profile *profile, const LocationId *ids)
{
    LocationId *frames = (LocationId *)(void *)profile->frames->data;
    for (guint i = 0; i < profile->frames->len; i++)
        frames[i] = ids[frames[i]];
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        Count *count = interner_item(&profile->counts, i);
        count->key.location = ids[count->key.location];
    }
}

void profile_seal(Profile *profile)
{
    g_autofree LocationId *ids = rank_locations(profile);
    interner_seal(&profile->locations, ids);
    renumber_locations(profile, ids);
    if (profile->details)
        details_renumber_locations(profile->details, ids);
    g_autofree uint32_t *indexes = rank_counts(profile);
    interner_seal(&profile->counts, indexes);
}
