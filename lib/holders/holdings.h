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
