/* Adding one profile to another: every id of the second is translated to the first's. */
#include "profile/profile.h"

#define SWAP(a, b)                                                                                 \
    ({                                                                                             \
        __auto_type was = (a);                                                                     \
        (a) = (b);                                                                                 \
        (b) = was;                                                                                 \
    })

typedef struct {
    Profile *to;
    const Profile *from;
    GPtrArray *tables; /* owns those below */
    StringId *strings;
    EventId *events;
    ThreadId *threads;
    ModuleId *modules;
    LocationId *locations;
    StackId *stacks;
    AccessId *accesses;
    bool has_moved_ids;
} Merge;

static uint32_t *translate(Merge *merge, uint32_t count, uint32_t (*add)(Merge *, uint32_t))
{
    uint32_t *ids = g_new(uint32_t, count);
    for (uint32_t id = 0; id < count; id++) {
        ids[id] = add(merge, id);
        merge->has_moved_ids |= ids[id] != id;
    }
    g_ptr_array_add(merge->tables, ids);
    return ids;
}

static StringId add_string(Merge *merge, StringId id)
{
    return string_pool_id(merge->to->strings, profile_string(merge->from, id));
}

static EventId add_event(Merge *merge, EventId id)
{
    const Event *event = profile_event(merge->from, id);
    EventId known = merge->to->events->len;
    EventId added = profile_add_event(merge->to, event);
    if (added < known) {
        profile_event(merge->to, added)->elided_samples += event->elided_samples;
        profile_event(merge->to, added)->elided_period += event->elided_period;
    }
    return added;
}

static ThreadId add_thread(Merge *merge, ThreadId id)
{
    Thread thread = *profile_thread(merge->from, id);
    thread.comm = merge->strings[thread.comm];
    return profile_add_thread(merge->to, thread);
}

static ModuleId add_module(Merge *merge, ModuleId id)
{
    const Module *module = profile_module(merge->from, id);
    ModuleId added = profile_add_module(merge->to, module);
    if (module->snapshot)
        snapshot_merge(profile_snapshot(merge->to, added), module->snapshot);
    return added;
}

static Location translate_location(const Merge *merge, LocationId id)
{
    Location location = *profile_location(merge->from, id);
    location.module = merge->modules[location.module];
    location.symbol = merge->strings[location.symbol];
    location.file = merge->strings[location.file];
    return location;
}

static LocationId *add_locations(Merge *merge)
{
    uint32_t count = merge->from->locations.count;
    LocationId *ids = g_new(LocationId, count);
    Location batch[MOST_IN_BATCH];
    for (uint32_t first = 0, size; first < count; first += size) {
        size = MIN(MOST_IN_BATCH, count - first);
        for (uint32_t i = 0; i < size; i++)
            batch[i] = translate_location(merge, first + i);
        interner_prefetch(&merge->to->locations, batch, sizeof(Location), sizeof(Location), size);
        for (uint32_t i = 0; i < size; i++)
            ids[first + i] = profile_add_location(merge->to, &batch[i]);
    }
    g_ptr_array_add(merge->tables, ids);
    return ids;
}

static StackId add_stack(Merge *merge, StackId id)
{
    LocationId frames[MOST_FRAMES];
    Stack stack = profile_stack(merge->from, id);
    for (uint32_t i = 0; i < stack.depth; i++)
        frames[i] = merge->locations[stack.frames[i]];
    stack.frames = frames;
    return profile_add_stack(merge->to, stack);
}

static AccessId add_access(Merge *merge, AccessId id)
{
    Access access = *profile_access(merge->from, id);
    access.module = merge->modules[access.module];
    access.mapping = merge->strings[access.mapping];
    return profile_add_access(merge->to, &access);
}

static Count translate_count(Merge *merge, const Count *count)
{
    SampleKey key = count->key;
    key.event = merge->events[key.event];
    key.thread = merge->threads[key.thread];
    key.location = merge->locations[key.location];
    key.stack = merge->stacks[key.stack];
    key.access = merge->accesses[key.access];
    key.level = merge->strings[key.level];
    if (count->key.access && !key.access && (merge->to->kept & KEEP_ACCESS))
        merge->to->lost.accesses += count->amount.samples;
    return (Count){key, count->amount};
}

static void add_counts(Merge *merge)
{
    Count batch[MOST_IN_BATCH];
    uint32_t indexes[MOST_IN_BATCH];
    for (uint32_t first = 0, size; first < merge->from->counts.count; first += size) {
        size = MIN(MOST_IN_BATCH, merge->from->counts.count - first);
        for (uint32_t i = 0; i < size; i++)
            batch[i] = translate_count(merge, profile_count(merge->from, first + i));
        profile_add_counts(merge->to, batch, size, indexes);
    }
}

static void add_origin(Profile *profile, const Origin *more)
{
    Origin *origin = &profile->origin;
    origin->duration += more->duration;
    origin->has_registers |= more->has_registers;
    origin->read_registers |= more->read_registers;
    origin->has_data_mappings |= more->has_data_mappings;
    origin->has_stacks |= more->has_stacks;
    if (!origin->architecture)
        origin->architecture = string_pool_keep(profile->strings, more->architecture);
}

static void merge_header(Merge *merge)
{
    Profile *profile = merge->to;
    const Profile *more = merge->from;
    merge->strings = translate(merge, string_pool_count(more->strings), add_string);
    merge->events = translate(merge, more->events->len, add_event);
    merge->modules = translate(merge, more->modules->len, add_module);
    add_origin(profile, &more->origin);
    profile->lost.samples += more->lost.samples;
    profile->lost.accesses += more->lost.accesses;
    diagnostics_append(profile->diagnostics, more->diagnostics);
}

static void merge_samples(Merge *merge)
{
    merge->threads = translate(merge, merge->from->threads.count, add_thread);
    merge->locations = add_locations(merge);
    merge->stacks = translate(merge, merge->from->stacks.count, add_stack);
    merge->accesses = translate(merge, merge->from->accesses.count, add_access);
    add_counts(merge);
}

void profile_merge(Profile *profile, const Profile *more)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(g_free);
    Merge merge = {.to = profile, .from = more, .tables = tables};
    merge_header(&merge);
    merge_samples(&merge);
}

static void swap_samples(Profile *a, Profile *b)
{
    SWAP(a->threads, b->threads);
    SWAP(a->locations, b->locations);
    SWAP(a->stacks, b->stacks);
    SWAP(a->frames, b->frames);
    SWAP(a->accesses, b->accesses);
    SWAP(a->counts, b->counts);
}

void profile_absorb(Profile *profile, Profile *more)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(g_free);
    Merge merge = {.to = profile, .from = more, .tables = tables};
    bool is_empty =
        profile->counts.count == 0 && profile->locations.count == 1 && profile->threads.count == 1;
    merge_header(&merge);
    if (is_empty && !merge.has_moved_ids && profile->kept == more->kept)
        swap_samples(profile, more);
    else
        merge_samples(&merge);
}

Profile *profile_copy_header(const Profile *profile)
{
    Profile *copy = profile_new(profile->kept);
    profile_merge(copy, profile);
    copy->origin = profile->origin;
    copy->origin.duration = 0;
    copy->lost = (Losses){0};
    return copy;
}
