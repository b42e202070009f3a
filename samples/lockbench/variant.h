/* The settings of the baseline. Every other variant overrides one, as a patch would. */
#pragma once

/* How many locks share the hash table. */
#ifndef PARTITIONS
#define PARTITIONS 16
#endif

/* Whether a lock's state is guarded by a spinlock, rather than being one atomic word. */
#ifndef STATE_UNDER_SPINLOCK
#define STATE_UNDER_SPINLOCK 0
#endif

/* How many more times a worker tries a busy lock before it goes to sleep. */
#ifndef SPINS_BEFORE_QUEUEING
#define SPINS_BEFORE_QUEUEING 0
#endif

/* A reader takes one part of a lock, and a writer all. */
#ifndef LOCK_PARTS
#define LOCK_PARTS 1
#endif

/* Whether the fields that a snapshot reads are in an array of their own. */
#ifndef DENSE_SLOTS
#define DENSE_SLOTS 0
#endif

/* How many rows a commit checks, now and then, before it lets go of the registry. */
#ifndef ROWS_CHECKED_IN_COMMIT
#define ROWS_CHECKED_IN_COMMIT 0
#endif

/* The bytes from one worker's semaphore to the next. */
#ifndef SEMAPHORE_STRIDE
#define SEMAPHORE_STRIDE sizeof(sem_t)
#endif
