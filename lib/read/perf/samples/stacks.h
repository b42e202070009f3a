/* A sample's stack, from the call chain, the branch records or a copy of the user stack. */
#pragma once

#include "read/perf/format/sample.h"
#include "read/perf/samples/code_view.h"
#include "read/perf/samples/resolver.h"

typedef struct StackReader StackReader;

StackReader *stack_reader_new(Resolver *resolver, const CodeView *code);
void stack_reader_free(StackReader *reader);

enum { MOST_SAVED_FRAMES = 8 };

/* The innermost user frames of a sample, with the registers that they will get back. */
typedef struct {
    size_t count;
    struct {
        LocationId location;
        Registers registers;
    } frames[MOST_SAVED_FRAMES];
} SavedFrames;

/* `saved` may be NULL. Frames are added to it as far as their registers are known. */
StackId stack_of_sample(StackReader *reader, const Task *task, const Sample *sample,
                        SavedFrames *saved);

/* Unless whole stacks are kept, only the leaf and CALLER_DEPTH callers bear on the result. */
static inline Cursor chain_kept_part(Cursor chain, Keep kept)
{
    if (kept & KEEP_STACK)
        return chain;
    Cursor rest = chain;
    for (int addresses = 0; addresses <= CALLER_DEPTH && cursor_left(&rest);)
        addresses += cursor_u64(&rest) < CONTEXT_LOWEST;
    chain.end = rest.at;
    return chain;
}

/* The stack in a CALLCHAIN_DEFERRED record, which has only user frames and no markers. */
typedef struct {
    StackId whole;
    StackId callers; /* without its first frame, for a sample that was taken there */
} DeferredStack;

DeferredStack stack_of_deferred(StackReader *reader, const Task *task, Cursor chain);

/* One stack after another. With no outer one, the result is marked as broken. */
StackId stack_joined(StackReader *reader, StackId inner, StackId outer);
