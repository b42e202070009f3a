/* The instructions that last wrote a register or a stack slot, found by searching backwards. */
#pragma once

#include "base/interner.h"
#include "code/code.h"

/* A register, or the stack slot at a displacement from one. It has no padding. */
typedef struct {
    int64_t displacement;
    int32_t reg;
    uint32_t is_slot;
} Storage;

static inline Storage storage_register(Register reg)
{
    return (Storage){.reg = reg};
}

static inline Storage storage_slot(Register base, int64_t displacement)
{
    return (Storage){displacement, base, true};
}

typedef struct {
    uint32_t index;
    Storage storage; /* which of those that were asked about it writes */
    Register stored; /* for a slot, the register that was stored there; else NO_REGISTER */
} LastWrite;

typedef struct {
    const Function *function;
    int64_t steps_left; /* each instruction that is looked at takes one */

    /* These are off at first. */
    bool stops_at_joins;
    bool ignores_base_changes;   /* else a path to a slot ends at a push, for one */
    const Instruction *dispatch; /* taken to lead to all code that nothing leads to */

    Interner questions;     /* also the queue */
    uint32_t question, way; /* the next to look at, and which way in to its instruction */
} WriterSearch;

void writer_search_init(WriterSearch *search, const Function *function, int64_t steps);
void writer_search_clear(WriterSearch *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WriterSearch, writer_search_clear)

/*
 * Asks what may have written the value that `storage` has just before an instruction. To follow a
 * value further back, ask about a writer's operands as it is found. NO_REGISTER has no writers.
 */
void writer_search_ask(WriterSearch *search, uint32_t before, Storage storage);

/*
 * The next writer, nearest first, or false. One that several paths lead to may come again. A call
 * writes the registers that it need not save. Stores through other pointers are taken to miss a
 * slot.
 */
bool writer_search_next(WriterSearch *search, LastWrite *writer);
