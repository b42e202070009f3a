/* The small loops in which a thread waits for a word of memory, or tries again to change it. */
#pragma once

#include "code/loop.h"

/*
 * The loop that the branch at `at` closes, if nothing but a change in memory can end it: it carries
 * no register from one turn to the next, and stores nothing. Else it is empty.
 */
Loop loop_that_polls(const Function *function, uint32_t at);

/* Whether a branch soon depends on what an atomic instruction found. */
bool atomic_is_tested(const Function *function, uint32_t at);
