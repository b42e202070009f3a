/* Which of the threads' moments were in critical sections, by their stacks and by their tenures. */
#pragma once

#include "holders/contests.h"

/* Gives each contest its holdings, in order of their starts. Comes after tenures_find(). */
void holdings_find(Contests *contests);

/* Whether nobody else can have held the lock meanwhile. */
static inline bool holding_is_sole(const Contest *contest, const Holding *holding)
{
    return contest->holder || (holding->section->mode == SECTION_EXCLUSIVE && !contest->is_pooled);
}

/* Prepares for holding_awaited(). Threads may do so for different contests at once. */
void holdings_link(const Contests *contests, Contest *contest);

/* The holding of another thread that has most of the time in which a holder waited; or NULL. */
static inline const Holding *holding_awaited(const Contest *awaited, const Holding *waiting)
{
    return waiting->awaited ? &g_array_index(awaited->holdings, Holding, waiting->awaited - 1)
                            : NULL;
}
