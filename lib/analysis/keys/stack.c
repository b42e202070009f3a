/* Keys that come from a sample's stack. */
#include "analysis/keys/key.h"
#include "locks/answers.h"

/* The frame outside what the row is about: a function, or all the frames of a lock or a wait. */
static const char *caller_value(Analysis *analysis, const Query *query, const Portion *portion)
{
    if (query_fixes_key(query, &key_lock) || query_fixes_key(query, &key_reason))
        return locks_activity(analysis->locks, &portion->count->key, portion->suspect).caller ?: "";
    return frames_caller(key_own_frames(analysis, query, portion, 2), analysis->profile) ?: "";
}

/* Outermost first, as in folded stacks. */
static const char *stack_value(Analysis *analysis, const Query *query, const Portion *portion)
{
    Frames frames = key_frames(analysis, query, portion, SIZE_MAX);
    g_autoptr(GString) stack = g_string_sized_new(512);
    for (size_t i = frames.depth; i-- > 0;) {
        size_t start = stack->len;
        g_string_append(stack, frame_name(frames.frames[i], analysis->profile));
        /* Java's names have semicolons of their own. */
        for (char *inner = stack->str + start; (inner = strchr(inner, ';'));)
            *inner = ':';
        if (i > 0)
            g_string_append_c(stack, ';');
    }
    return string_pool_keep(analysis->strings, stack->str);
}

const Key key_caller = {"caller", .needs = KEEP_STACK, .value = caller_value};
const Key key_stack = {"stack", .needs = KEEP_STACK, .value = stack_value};
