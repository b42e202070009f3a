/*
 * From a sample's thread and addresses to a profile's ids. Each counting thread has its own, and
 * nearly every answer comes from one of two small caches.
 */
#pragma once

#include "read/perf/processes/tasks.h"

typedef struct {
    TaskState state;
    ThreadId thread;
    uint32_t id; /* from one; tasks with the same thread and spaces share it */
} Task;

typedef struct {
    uint64_t address;
    uint32_t space_and_return;
    LocationId location;
} CachedLocation;

enum { TASK_CACHE_SIZE = 1 << 10, LOCATION_CACHE_BITS = 13 };

typedef struct {
    const Tasks *tasks;
    Profile *profile;
    Interner task_ids;
    Task recent_tasks[TASK_CACHE_SIZE];
    CachedLocation recent_locations[1 << LOCATION_CACHE_BITS];
} Resolver;

/* The profile must have the strings and modules of the recording's. */
Resolver *resolver_new(const Tasks *tasks, Profile *profile);
void resolver_free(Resolver *resolver);

Task resolve_task_slowly(Resolver *resolver, int32_t pid, int32_t tid, uint64_t time);
LocationId resolve_location_slowly(Resolver *resolver, SpaceId space, uint64_t address,
                                   bool is_return);

/* Valid until the next call. */
static inline const Task *resolve_task(Resolver *resolver, int32_t pid, int32_t tid, uint64_t time)
{
    Task *task = &resolver->recent_tasks[(uint32_t)tid % TASK_CACHE_SIZE];
    const TaskState *state = &task->state;
    if (G_UNLIKELY(!task->id || state->tid != tid || state->pid != pid ||
                   !time_span_holds(state->span, time)))
        *task = resolve_task_slowly(resolver, pid, tid, time);
    return task;
}

static inline SpaceId task_space(const Task *task, CpuMode mode)
{
    /* Without a branch, which would be mispredicted for every other sample. */
    return (task->state.user & -(SpaceId)(mode == MODE_USER)) |
           (task->state.kernel & -(SpaceId)(mode == MODE_KERNEL));
}

/* Zero if no code is mapped there. */
static inline LocationId resolve_location(Resolver *resolver, SpaceId space, uint64_t address,
                                          bool is_return)
{
    uint32_t tag = space << 1 | is_return;
    uint64_t hash = (address + ((uint64_t)space << 20)) * 0x9e3779b97f4a7c15;
    CachedLocation *cached = &resolver->recent_locations[hash >> (64 - LOCATION_CACHE_BITS)];
    if (G_UNLIKELY(cached->address != address || cached->space_and_return != tag))
        *cached = (CachedLocation){address, tag,
                                   resolve_location_slowly(resolver, space, address, is_return)};
    return cached->location;
}
