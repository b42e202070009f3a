#include "read/perf/samples/resolver.h"

#include "base/table_memory.h"

#include <xxhash.h>

Places *places_new(const Tasks *tasks, Profile *profile)
{
    Places *places = table_memory_new0(sizeof *places);
    places->tasks = tasks;
    places->profile = profile;
    return places;
}

void places_fill_task(Places *places, Task *task, int32_t pid, int32_t tid, uint64_t time)
{
    task->state = tasks_state(places->tasks, pid, tid, time);
    if (places->refuses_strangers && !task->state.comm &&
        !g_hash_table_contains(places->met, GINT_TO_POINTER(tid))) {
        *task = (Task){0};
        return;
    }
    if (places->met) {
        g_hash_table_add(places->met, GINT_TO_POINTER(pid));
        g_hash_table_add(places->met, GINT_TO_POINTER(tid));
    }
    Thread thread = {.pid = pid, .tid = tid, .comm = task->state.comm};
    if (!thread.comm && (places->profile->kept & KEEP_COMM)) {
        char nameless[16];
        g_snprintf(nameless, sizeof nameless, ":%d", tid);
        thread.comm = string_pool_id(places->profile->strings, nameless);
    }
    task->thread = profile_add_thread(places->profile, thread);
    uint32_t identity[] = {task->thread, task->state.user, task->state.kernel};
    task->hash = XXH3_64bits(identity, sizeof identity) | 1;
}

Location places_locate(Places *places, SpaceId space, uint64_t address, bool is_return)
{
    const Mapping *mapping = tasks_mapping(places->tasks, space, address - is_return);
    if (!mapping || !mapping->module)
        return (Location){0};
    Location location = mapping_locate(mapping, places->profile, address);
    if (is_return)
        location.flags |= LOCATION_RETURN;
    return location;
}
