/*
 * What wake-ups prove. A release wakes a thread that sleeps on the lock, so from the time that one
 * falls asleep until the next wake-up the lock is held, and by the thread that then wakes.
 */
#pragma once

#include "holders/contests.h"

/* Adds each contest's tenures and handovers. The tenures end up by thread and in order of time. */
void tenures_find(Contests *contests);
