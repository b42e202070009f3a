#include "read/perf/samples/resolver.h"

typedef struct {
    uint64_t thread;
    SpaceId user;
    SpaceId kernel;
} TaskKey;

Resolver *resolver_new(const Tasks *tasks, Profile *profile)
{
    Resolver *resolver = g_new0(Resolver, 1);
    resolver->tasks = tasks;
    resolver->profile = profile;
    interner_init(&resolver->task_ids, sizeof(TaskKey), sizeof(TaskKey));
    return resolver;
}

void resolver_free(Resolver *resolver)
{
    interner_clear(&resolver->task_ids);
    g_free(resolver);
}

Task resolve_task_slowly(Resolver *resolver, int32_t pid, int32_t tid, uint64_t time)
{
    TaskState state = tasks_state(resolver->tasks, pid, tid, time);
    Thread thread = {.pid = pid, .tid = tid, .comm = state.comm};
    if (!thread.comm && (resolver->profile->kept & KEEP_COMM)) {
        char nameless[16];
        g_snprintf(nameless, sizeof nameless, ":%d", tid);
        thread.comm = string_pool_id(resolver->profile->strings, nameless);
    }
    if (resolver->profile->kept & KEEP_COMM) {
        g_autofree char *role = tasks_role(resolver->tasks, pid);
        thread.role = string_pool_id(resolver->profile->strings, role);
    }
    TaskKey key = {profile_add_thread(resolver->profile, thread), state.user, state.kernel};
    return (Task){state, (ThreadId)key.thread,
                  1 + interner_add(&resolver->task_ids, &key, sizeof key)};
}

LocationId resolve_location_slowly(Resolver *resolver, SpaceId space, uint64_t address,
                                   bool is_return)
{
    const Mapping *mapping = tasks_mapping(resolver->tasks, space, address - is_return);
    if (!mapping || !mapping->module)
        return 0;
    Location location = mapping_locate(mapping, resolver->profile, address);
    if (is_return)
        location.flags |= LOCATION_RETURN;
    return profile_add_location(resolver->profile, &location);
}
