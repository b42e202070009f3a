#include "analysis/stack_quality.h"

#include "analysis/selection.h"

typedef enum {
    QUALITY_UNJUDGED,
    QUALITY_WHOLE,
    QUALITY_CUT_SHORT,
    QUALITY_BROKEN,
    QUALITY_COUNT
} Quality;

enum { ROOT_DEPTH = 3 };

static bool is_root_name(const char *name)
{
    static const char *const roots[] = {
        "main",
        "_start",
        "__libc_start_main",
        "__libc_start_call_main",
        "start_thread",
        "clone",
        "clone3",
        "__clone",
        "__clone3",
        "_dl_start",
        "_dl_start_user",
        "execute_native_thread_routine",
        "runtime.goexit",
        "runtime.goexit.abi0",
        "runtime.mstart.abi0",
        "runtime.mcall",
        "runtime.mstart0",
        "runtime.systemstack.abi0",
        "runtime.morestack.abi0",
        "runtime.main",
        NULL,
    };
    for (const char *const *root = roots; name && *root; root++)
        if (**root == *name && g_str_equal(*root, name))
            return true;
    return false;
}

static const Module *module_of(const Analysis *analysis, LocationId location)
{
    return profile_module(analysis->profile, profile_location(analysis->profile, location)->module);
}

static bool is_in_libc(const Analysis *analysis, LocationId location)
{
    const char *name = module_of(analysis, location)->name;
    return g_str_has_prefix(name, "libc.so") || g_str_has_prefix(name, "libc-") ||
           g_str_has_prefix(name, "libpthread") || g_str_has_prefix(name, "libstdc++");
}

/* A walk of frame pointers ends in rubbish even when it is whole, so only its last frames tell. */
static bool reaches_root(Analysis *analysis, Stack stack)
{
    for (uint32_t i = stack.depth - MIN(stack.depth, ROOT_DEPTH); i < stack.depth; i++)
        if (is_root_name(images_site(analysis->images, stack.frames[i])->name))
            return true;
    /* A stripped libc or libstdc++ does not name the functions that call main and start a thread.
     */
    const Site *last =
        stack.depth ? images_site(analysis->images, stack.frames[stack.depth - 1]) : NULL;
    return last && last->is_return && is_in_libc(analysis, stack.frames[stack.depth - 1]) &&
           (!last->symbol || last->symbol->is_unnamed);
}

static Quality judge(Analysis *analysis, Stack stack)
{
    if (!stack.flags || reaches_root(analysis, stack))
        return QUALITY_WHOLE;
    return stack.flags & STACK_CUT_SHORT ? QUALITY_CUT_SHORT : QUALITY_BROKEN;
}

static bool lacks_callers(Analysis *analysis, LocationId location)
{
    return module_of(analysis, location)->kind == MODULE_FILE &&
           !is_root_name(images_site(analysis->images, location)->name);
}

/* Waits may far outnumber the samples, so they count only where they alone are asked for. */
static bool *choose_events(const Profile *profile, const Filters *filters)
{
    bool *chosen = g_new0(bool, profile->events->len), any = false;
    for (int waits = 0; waits < 2 && !any; waits++)
        for (EventId id = 0; id < profile->events->len; id++) {
            const Event *event = profile_event(profile, id);
            any |= chosen[id] =
                event_is_of_spells(event) == waits && filters_choose_event(filters, profile, event);
        }
    return chosen;
}

StackQuality stack_quality(Analysis *analysis, const Filters *filters)
{
    const Profile *profile = analysis->profile;
    g_autofree bool *events = choose_events(profile, filters);
    g_autofree uint8_t *judged = g_new0(uint8_t, profile->stacks.count);
    double samples[QUALITY_COUNT] = {0}, total = 0;
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        StackId stack = count->key.stack;
        const Event *event = profile_event(profile, count->key.event);
        if (!events[count->key.event] ||
            (event_is_of_spells(event) && !profile_location(profile, count->key.location)->module))
            continue;
        if (!judged[stack])
            judged[stack] = judge(analysis, profile_stack(profile, stack));
        bool is_bare = !stack && lacks_callers(analysis, count->key.location);
        samples[is_bare ? QUALITY_BROKEN : judged[stack]] += (double)count->amount.samples;
        total += (double)count->amount.samples;
    }
    return (StackQuality){100 * samples[QUALITY_BROKEN] / MAX(total, 1),
                          100 * samples[QUALITY_CUT_SHORT] / MAX(total, 1)};
}
