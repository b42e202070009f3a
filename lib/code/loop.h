/* Small loops in a function's flow graph. */
#pragma once

#include "code/code.h"

enum { LONGEST_LOOP = 48 };

typedef struct {
    uint32_t members[LONGEST_LOOP]; /* in the order in which they run */
    uint32_t count;
} Loop;

/*
 * The shortest loop through `at` whose other instructions all have `is_allowed` set, unless that is
 * NULL. It starts with `at`, and is empty if there is none.
 */
Loop loop_through(const Function *function, const bool *is_allowed, uint32_t at);

/*
 * The loop that the branch at `at` closes, if nothing but a change in memory can end it: it carries
 * no register from one turn to the next, and stores nothing. Else it is empty.
 */
Loop loop_that_polls(const Function *function, uint32_t at);

/* A quick test that nearly all instructions fail, and any that closes such a loop passes. */
bool jumps_back_a_little(const Function *function, uint32_t at);

/* Where an instruction is among the members; their count if it is none. */
static inline uint32_t loop_position(const Loop *loop, uint32_t index)
{
    uint32_t position = 0;
    while (position < loop->count && loop->members[position] != index)
        position++;
    return position;
}
