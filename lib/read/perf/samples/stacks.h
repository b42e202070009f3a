/* A sample's stack, from the kernel's call chain, the branch records or a copy of the user stack.
 */
#pragma once

#include "read/perf/samples/resolver.h"
#include "read/perf/format/sample.h"

typedef struct StackReader StackReader;

/* `images` has the profile's modules, and is used under the lock of `store`. */
StackReader *stack_reader_new(Places *places, Machine machine, ImageStore *store, Images *images);
void stack_reader_free(StackReader *reader);

StackId stack_of_sample(StackReader *reader, const Task *task, const Sample *sample,
                        const SampleTail *tail);

/*
 * The second of the CALLER_DEPTH frames is only for finding a caller's caller from a function's
 * entry. In a chain of x86 frame pointers that is the first frame, and one makes far fewer counts.
 */
static inline bool needs_only_innermost(Keep kept, Machine machine)
{
    return !(kept & KEEP_STACK) && (machine == MACHINE_X86_64 || machine == MACHINE_I386);
}

enum { INNERMOST_WORDS = 4 };

/* A marker of the mode, the leaf and its caller, which may come after another marker. */
static inline Cursor chain_innermost(Cursor chain)
{
    size_t word = sizeof(uint64_t), size = cursor_left(&chain);
    Cursor third = cursor_ahead(chain, MIN(2 * word, size - word));
    size_t words = INNERMOST_WORDS - (cursor_u64(&third) < CONTEXT_LOWEST);
    return cursor_take(&chain, MIN(size, words * word), 1);
}

/* As stack_of_sample(), but quicker, for a sample whose `body` has only a call chain left. */
StackId stack_of_plain_chain(StackReader *reader, const Task *task, const Sample *sample,
                             Cursor *body);

/* The stack in a CALLCHAIN_DEFERRED record, which has only user frames and no markers. */
typedef struct {
    StackId whole;
    StackId callers; /* without its first frame, for a sample that was taken there */
} DeferredStack;

DeferredStack stack_of_deferred(StackReader *reader, const Task *task, Cursor chain);

/* One stack after another. With no outer one, the result is marked as broken. */
StackId stack_joined(StackReader *reader, StackId inner, StackId outer);

/* True if the user part of a chain comes later, in a record with this cookie. */
bool chain_is_deferred(Cursor chain, uint64_t *cookie);
