/* Which lock a critical section is of. A holder's registers do not say, so its waiters' must. */
#pragma once

#include "holders/stacks.h"
#include "locks/answers.h"

typedef struct TakenLocks TakenLocks;

TakenLocks *taken_locks_new(Locks *locks);
void taken_locks_free(TakenLocks *taken);

/* So many samples, with this stack, were at that lock as they began or ended the section. */
void taken_locks_add(TakenLocks *taken, const FrameSection *section, Frames stack,
                     const LockRow *row, uint64_t samples);

/* Comes after all that is added. Never NULL: a lock that is unknown has a row that says so. */
const LockRow *taken_lock(TakenLocks *taken, const FrameSection *section, Frames stack);
