/* Telling the atomic instructions of locks from those of counters and lock-free structures. */
#pragma once

#include "locks/lock_code.h"
#include "locks/values.h"

/* A function whose steps still count every atomic instruction as a lock's. */
typedef struct {
    const Catalogue *catalogue;
    Image *image; /* names the callees; or NULL */
    const Function *function;
    const Values *values;
    const LockStep *steps;
} Atomics;

/* Whether the instruction at `at` tries to claim its word, or what it finds leads to waiting. */
bool access_is_of_lock(const Atomics *atomics, uint32_t at);
