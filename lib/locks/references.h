/* How a function's code refers to a lock, so that a release can be matched with its acquire. */
#pragma once

#include "locks/values.h"

typedef enum {
    REFERENCE_UNKNOWN,
    REFERENCE_GLOBAL,   /* a static, or what one points to: the same in every function */
    REFERENCE_ARGUMENT, /* `base` is the argument's index */
    REFERENCE_LOCAL,    /* it means something only within the function */
} ReferenceKind;

typedef struct {
    ReferenceKind kind;
    uint64_t base; /* a hash of how the address was come by; zero for a static */
    int64_t offset;
} Reference;

/* Two loads from one place give one reference, since compilers reload a pointer after each call. */
Reference reference_of(const Function *function, const Values *values, SymbolicAddress address);

/* One of the arguments of the call at `at`. */
Reference reference_in_argument(const Function *function, const Values *values, uint32_t at,
                                uint64_t index);

/* A callee's reference, as the caller that calls it at `at` would have it. */
Reference reference_in_caller(const Function *caller, const Values *values, uint32_t at,
                              Reference callees);

static inline bool reference_is_static(Reference lock)
{
    return lock.kind == REFERENCE_GLOBAL && !lock.base;
}

static inline bool references_share_base(Reference a, Reference b)
{
    return a.kind && a.kind == b.kind && a.base == b.base;
}

static inline bool references_are_equal(Reference a, Reference b)
{
    return references_share_base(a, b) && a.offset == b.offset;
}

/* Whether they lead to within `size` bytes of each other. */
static inline bool references_are_near(Reference a, Reference b, uint64_t size)
{
    return references_share_base(a, b) &&
           (uint64_t)a.offset - (uint64_t)b.offset + size - 1 < 2 * size - 1;
}

/* Whether they are sure to lead to different locks of that size. */
static inline bool references_differ(Reference a, Reference b, uint64_t size)
{
    bool are_comparable =
        references_share_base(a, b) || (a.kind == REFERENCE_GLOBAL && b.kind == REFERENCE_GLOBAL);
    return are_comparable && !references_are_near(a, b, size);
}
