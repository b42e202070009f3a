/*
 * From a sample's thread and addresses to a profile's ids. Each counting thread has its own, and
 * nearly every answer comes from one of two small caches.
 */
#pragma once

#include "read/perf/processes/tasks.h"

typedef struct {
    TaskState state;
    ThreadId thread;
    uint64_t hash; /* of the thread and its spaces; zero if there is none, or it was refused */
} Task;

typedef struct {
    uint64_t address;
    uint32_t space_and_return;
    LocationId location;
} CachedLocation;

enum { TASK_CACHE_SIZE = 1 << 10, LOCATION_CACHE_BITS = 14 };

typedef struct {
    const Tasks *tasks;
    Profile *profile;
    GHashTable *met;        /* gets each pid and tid; or NULL */
    bool refuses_strangers; /* threads that were not met, and that the history does not name */
    Task recent_tasks[TASK_CACHE_SIZE];
    CachedLocation recent_locations[1 << LOCATION_CACHE_BITS];
} Places;

/* The profile must have the strings and modules of the recording's. Freed with g_free(). */
Places *places_new(const Tasks *tasks, Profile *profile);

void places_fill_task(Places *places, Task *task, int32_t pid, int32_t tid, uint64_t time);

/* All zero if no code is mapped there. */
Location places_locate(Places *places, SpaceId space, uint64_t address, bool is_return);

/* Valid until the next call. */
static inline const Task *places_task(Places *places, int32_t pid, int32_t tid, uint64_t time)
{
    Task *task = &places->recent_tasks[(uint32_t)tid % TASK_CACHE_SIZE];
    const TaskState *state = &task->state;
    if (G_UNLIKELY(!task->hash || state->tid != tid || state->pid != pid ||
                   time < state->span.first || time > state->span.last))
        places_fill_task(places, task, pid, tid, time);
    return task;
}

static inline SpaceId task_space(const Task *task, CpuMode mode)
{
    /* Without a branch, which would be mispredicted for every other sample. */
    return (task->state.user & -(SpaceId)(mode == MODE_USER)) |
           (task->state.kernel & -(SpaceId)(mode == MODE_KERNEL));
}

/* Zero if no code is mapped there. */
static inline LocationId places_location(Places *places, SpaceId space, uint64_t address,
                                         bool is_return)
{
    uint32_t tag = space << 1 | is_return;
    uint64_t hash = (address + ((uint64_t)space << 20)) * 0x9e3779b97f4a7c15;
    CachedLocation *cached = &places->recent_locations[hash >> (64 - LOCATION_CACHE_BITS)];
    if (G_UNLIKELY(cached->address != address || cached->space_and_return != tag)) {
        Location location = places_locate(places, space, address, is_return);
        *cached = (CachedLocation){address, tag, profile_add_location(places->profile, &location)};
    }
    return cached->location;
}
