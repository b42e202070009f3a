/* The instructions of a function that take or release a lock themselves, and what its calls reach.
 */
#pragma once

#include "locks/lock_code.h"
#include "locks/references.h"

typedef struct {
    SectionEffect effect;
    Reference lock;
    const Family *family; /* NULL if it is known only by its instructions */
    /* The instruction that does it in the end, perhaps in a callee. */
    const Symbol *symbol;
    const Instruction *instruction;
    uint32_t slow_path; /* the call that may follow it, if it is a fast path; else zero */
    bool is_weak;       /* it may be no such thing, so it counts only for the very same reference */
    bool is_inherited;  /* it is left behind by a callee that is not a lock's own function */
} LockOperation;

/* A function that is being read. */
typedef struct {
    const Catalogue *catalogue;
    Image *image;
    const Symbol *symbol;
    const Function *function;
    const LockCode *code;
    Values *values; /* NULL until body_values() */
} Body;

const Values *body_values(Body *body);
void body_clear(Body *body);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Body, body_clear)

/* What an instruction calls, or jumps to at the function's end; or NULL. */
const Symbol *body_callee(Body *body, uint32_t at);

/* An argument of the call at `at` if it is a constant that is not negative; else -1. */
int64_t body_constant_argument(Body *body, uint32_t at, unsigned index);

/* For a call of one of the catalogue's functions. */
LockOperation operation_of_listed(Body *body, uint32_t at, const Symbol *callee);

/* For an atomic instruction, or the load in a spin loop. */
LockOperation operation_of_access(Body *body, uint32_t at);

/* Any other write to memory may be the release of an inlined lock. */
LockOperation operation_of_store(Body *body, uint32_t at);
