/* The small loops in which a thread tries again to change a word of memory. */
#pragma once

#include "code/loop.h"

/* Whether a branch soon depends on what an atomic instruction found. */
bool atomic_is_tested(const Function *function, uint32_t at);
