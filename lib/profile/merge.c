#include "profile/merge.h"

#include "profile/details.h"
#include "profile/moments.h"

struct Merge {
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
    HoldId *holds;
    size_t batch_size;
    Count batch[COUNT_BATCH];
};

static uint32_t *translate(Merge *merge, uint32_t count, uint32_t (*add)(Merge *, uint32_t))
{
    uint32_t *ids = g_new(uint32_t, count);
    for (uint32_t id = 0; id < count; id++)
        ids[id] = add(merge, id);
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
        profile_event(merge->to, added)->throttled_period += event->throttled_period;
    }
    return added;
}

static ThreadId add_thread(Merge *merge, ThreadId id)
{
    Thread thread = *profile_thread(merge->from, id);
    thread.comm = merge->strings[thread.comm];
    thread.role = merge->strings[thread.role];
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

static LocationId add_location(Merge *merge, LocationId id)
{
    Location location = *profile_location(merge->from, id);
    location.module = merge->modules[location.module];
    location.symbol = merge->strings[location.symbol];
    location.file = merge->strings[location.file];
    return profile_add_location(merge->to, &location);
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

/* A hold comes after the one that it awaits. */
static void add_holds(Merge *merge)
{
    HoldId *ids = merge->holds = g_new0(HoldId, merge->from->holds.count);
    g_ptr_array_add(merge->tables, ids);
    for (HoldId id = 1; id < merge->from->holds.count; id++) {
        Hold hold = *profile_hold(merge->from, id);
        hold.word = merge->accesses[hold.word];
        hold.lock = merge->strings[hold.lock];
        hold.family = merge->strings[hold.family];
        hold.holder = merge->strings[hold.holder];
        hold.place = merge->strings[hold.place];
        hold.awaited = ids[hold.awaited];
        ids[id] = profile_add_hold(merge->to, &hold);
    }
}

static SampleKey translate_key(const Merge *merge, SampleKey key)
{
    _Static_assert(sizeof key == 40, "if the new part of the key is an id, translate it here");
    key.event = merge->events[key.event];
    key.thread = merge->threads[key.thread];
    key.location = merge->locations[key.location];
    key.stack = merge->stacks[key.stack];
    key.access = merge->accesses[key.access];
    key.level = merge->strings[key.level];
    key.hold = merge->holds[key.hold];
    return key;
}

static void flush_batch(Merge *merge)
{
    uint32_t indexes[COUNT_BATCH];
    profile_add_counts(merge->to, merge->batch, merge->batch_size, indexes);
    merge->batch_size = 0;
}

void merge_add_count(Merge *merge, const Count *count)
{
    if (count->key.hold && !(merge->to->kept & KEEP_HOLDERS))
        return;
    merge->batch[merge->batch_size++] = (Count){translate_key(merge, count->key), count->amount};
    if (merge->batch_size == COUNT_BATCH)
        flush_batch(merge);
}

static void add_counts(Merge *merge)
{
    const Profile *from = merge->from;
    for (uint32_t i = 0; i < from->counts.count; i++)
        if (!from->details || !count_has_details(&profile_count(from, i)->key))
            merge_add_count(merge, profile_count(from, i));
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(Count));
    for (uint32_t part = 0; from->details && part < details_part_count(from->details); part++) {
        details_read_part(from->details, part, counts);
        for (guint i = 0; i < counts->len; i++)
            merge_add_count(merge, &g_array_index(counts, Count, i));
    }
}

static uint32_t add_moment_key(Merge *merge, uint32_t id)
{
    SampleKey key = translate_key(merge, *profile_moment_key(merge->from, id));
    return interner_add(&merge->to->moment_keys, &key, sizeof key);
}

const ThreadId *merge_threads(const Merge *merge)
{
    return merge->threads;
}

const uint32_t *merge_moment_keys(Merge *merge)
{
    return translate(merge, merge->from->moment_keys.count, add_moment_key);
}

static void add_origin(Profile *profile, const Origin *more)
{
    Origin *origin = &profile->origin;
    origin->has_registers |= more->has_registers;
    origin->read_registers |= more->read_registers;
    origin->has_data_mappings |= more->has_data_mappings;
    origin->has_stacks |= more->has_stacks;
    origin->has_switches |= more->has_switches;
    if (more->lock_names && g_strcmp0(origin->lock_names, more->lock_names) != 0)
        origin->lock_names = string_pool_printf(profile->strings, "%s%s", origin->lock_names ?: "",
                                                more->lock_names);
    if (!origin->architecture)
        origin->architecture = string_pool_keep(profile->strings, more->architecture);
}

Merge *merge_begin(Profile *profile, const Profile *more)
{
    Merge *merge = g_new(Merge, 1);
    *merge = (Merge){profile, more, g_ptr_array_new_with_free_func(g_free)};
    merge->strings = translate(merge, string_pool_count(more->strings), add_string);
    merge->events = translate(merge, more->events->len, add_event);
    merge->modules = translate(merge, more->modules->len, add_module);
    merge->threads = translate(merge, more->threads.count, add_thread);
    merge->locations = translate(merge, more->locations.count, add_location);
    merge->stacks = translate(merge, more->stacks.count, add_stack);
    merge->accesses = translate(merge, more->accesses.count, add_access);
    add_holds(merge);
    add_counts(merge);
    add_origin(profile, &more->origin);
    profile->lost.samples += more->lost.samples;
    profile->lost.accesses += more->lost.accesses;
    profile->lost.has_lost_locks |= more->lost.has_lost_locks;
    diagnostics_append(profile->diagnostics, more->diagnostics);
    return merge;
}

void merge_end(Merge *merge)
{
    flush_batch(merge);
    g_free(profile_trim_accesses(merge->to));
    g_ptr_array_unref(merge->tables);
    g_free(merge);
}

void profile_merge(Profile *profile, const Profile *more)
{
    merge_end(merge_begin(profile, more));
}

Profile *profile_copy_header(const Profile *profile)
{
    Profile *copy = profile_new(profile->kept);
    profile_merge(copy, profile);
    copy->origin = profile->origin;
    copy->lost = (Losses){0};
    return copy;
}
