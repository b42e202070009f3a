/* The small loops in which a thread waits for a word of memory, or tries again to change it. */
#pragma once

#include "code/code.h"

enum { LONGEST_LOOP = 48 };

typedef struct {
    uint32_t members[LONGEST_LOOP]; /* in the order in which they run */
    uint32_t count;
} Loop;

/*
 * The shortest loop through `at` whose other instructions all have `is_quiet` set. It starts with
 * `at`, and is empty if there is none.
 */
Loop loop_through(const Function *function, const bool *is_quiet, uint32_t at);

/*
 * The loop that the branch at `at` closes, if nothing but a change in memory can end it: it carries
 * no register from one turn to the next, and stores nothing. Else it is empty.
 */
Loop loop_that_polls(const Function *function, uint32_t at);

/* Whether a branch soon depends on what an atomic instruction found. */
bool atomic_is_tested(const Function *function, uint32_t at);
