#include "analysis/sleeps.h"

#include "locks/answers.h"

static const Module *module_at(const Analysis *analysis, Frames stack, size_t at)
{
    return profile_module(analysis->profile, stack.frames[at]->module);
}

/* Where the stack does not reach the program, the library's frame is the best there is. */
static size_t first_of_program(const Analysis *analysis, Frames stack, const Frame *outside_lock)
{
    size_t user = 0, at;
    while (user < stack.depth && module_scope(module_at(analysis, stack, user)) == SCOPE_KERNEL)
        user++;
    for (at = user; at < stack.depth && stack.frames[at] != outside_lock;)
        at++;
    at = at < stack.depth ? at : user;
    while (at < stack.depth && module_is_runtime(module_at(analysis, stack, at)))
        at++;
    return at < stack.depth ? at : user < stack.depth ? user : 0;
}

Frames sleep_frames(Analysis *analysis, const SampleKey *wait, bool with_inlined)
{
    const Frame *outside_lock = locks_activity(analysis->locks, wait, NULL).frame;
    Frames stack = callers_of(analysis->callers, wait, SIZE_MAX, with_inlined);
    size_t first = first_of_program(analysis, stack, outside_lock);
    while (first > 0 && stack.frames[first - 1]->is_inlined)
        first--;
    return (Frames){stack.frames + first, stack.depth - first};
}
