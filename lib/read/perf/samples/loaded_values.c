#include "read/perf/samples/loaded_values.h"

enum { RECENT_BITS = 14, MOST_SEEN = 1 << 18 };

typedef struct {
    uint64_t address;
    uint64_t owner;
    uint64_t value;
    uint16_t size;
} Recent;

typedef struct {
    uint64_t location;
    uint64_t value;
} Loaded;

struct LoadedValues {
    Recent *recent; /* by a hash of the address; made on first use */
    Interner seen;  /* Loaded */
    Interner last;  /* Loaded, one for each location */
};

LoadedValues *loaded_values_new(void)
{
    LoadedValues *values = g_new0(LoadedValues, 1);
    interner_init(&values->seen, sizeof(Loaded), sizeof(Loaded));
    interner_init(&values->last, sizeof(uint64_t), sizeof(Loaded));
    return values;
}

void loaded_values_free(LoadedValues *values)
{
    interner_clear(&values->last);
    interner_clear(&values->seen);
    g_free(values->recent);
    g_free(values);
}

uint16_t loaded_values_change(LoadedValues *values, const Access *access, uint64_t value)
{
    if (!values->recent)
        values->recent = g_new0(Recent, 1 << RECENT_BITS);
    uint64_t hash = (access->address + (access->owner << 32)) * 0x9e3779b97f4a7c15;
    Recent *recent = &values->recent[hash >> (64 - RECENT_BITS)], last = *recent;
    *recent = (Recent){access->address, access->owner, value, access->size};
    if (last.address != access->address || last.owner != access->owner || last.size != access->size)
        return 0;
    /* Loads differ in how they extend a narrow value. */
    return (last.value ^ value) << (64 - 8 * CLAMP(access->size, 1, 8)) ? ACCESS_CHANGED
                                                                        : ACCESS_UNCHANGED;
}

Access loaded_values_stand_in(LoadedValues *values, LocationId location, uint64_t value)
{
    uint32_t known = values->seen.count;
    if (known == MOST_SEEN)
        return (Access){0};
    bool is_new = interner_add(&values->seen, &(Loaded){location, value}, sizeof(Loaded)) == known;
    Loaded *last = interner_get(&values->last, &(uint64_t){location}, sizeof(uint64_t));
    bool has_risen = value > last->value;
    last->value = value;
    return (Access){has_risen,
                    .flags = ACCESS_VALUE | (is_new ? ACCESS_CHANGED : ACCESS_UNCHANGED)};
}
