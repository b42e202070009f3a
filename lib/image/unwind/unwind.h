/*
 * Unwinding a copy of a stack by DWARF call frame information. elfutils finds the rule for an
 * address, once; applying it needs neither elfutils nor the image, and so no lock.
 */
#pragma once

#include "base/cursor.h"
#include "image/image.h"

enum { REGISTER_COUNT = 32 };

/* General registers by their DWARF numbers. */
typedef struct {
    Machine machine;
    uint32_t known; /* a bit for each */
    uint64_t pc;
    uint64_t values[REGISTER_COUNT];
} Registers;

static inline bool registers_get(const Registers *registers, uint64_t number, uint64_t *value)
{
    if (number >= REGISTER_COUNT || !(registers->known >> number & 1))
        return false;
    *value = registers->values[number];
    return true;
}

static inline void registers_set(Registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= UINT32_C(1) << number;
}

/* How to get from the registers at one address to those of the caller. */
typedef struct FrameRule FrameRule;

/* Never NULL: where the image is NULL or has no information, the rule always fails. */
FrameRule *frame_rule_new(Image *image, uint64_t address);
void frame_rule_free(FrameRule *rule);

typedef struct {
    Registers registers;
    Cursor stack;
    uint64_t stack_address;
    unsigned stack_pointer; /* its register */
    bool ran_off_the_copy;
} Unwinding;

/* Needs the registers filled in. False if they, or their machine, do not allow unwinding. */
bool unwind_begin(Unwinding *unwinding, Cursor stack);

typedef enum {
    UNWIND_CALLED,      /* the new pc is a return address */
    UNWIND_INTERRUPTED, /* the new pc is where a signal arrived */
    UNWIND_OUTERMOST,
    UNWIND_COPY_ENDS,
    UNWIND_FAILED,
} UnwindStep;

UnwindStep unwind_step(Unwinding *unwinding, const FrameRule *rule);
