/* The places in a program that take or release a lock, and what their code says of which. */
#pragma once

#include "image/callers.h"
#include "locks/wrappers.h"

/* One place is always the same LockSite. */
typedef struct {
    const char *name;     /* of the lock, as "Store.log_latch" or "WALWriteLock"; or NULL */
    bool is_own_name;     /* the program's own, and not that of a member */
    bool is_of_one;       /* it is the name of one lock, and not of a kind */
    bool is_of_word;      /* the name is that of one word, which may be only a part of the lock */
    bool is_paired;       /* it is a semaphore that the function waits for and then posts */
    Access word;          /* of a static lock; else its kind is MEMORY_NONE */
    const Family *family; /* of the function that it calls, if that is known */
} LockSite;

typedef struct LockSites LockSites;

LockSites *lock_sites_new(const Profile *profile, const Catalogue *catalogue, Wrappers *wrappers);
void lock_sites_free(LockSites *sites);

/* Where a frame calls a lock function. */
const LockSite *lock_site_of_call(LockSites *sites, const Frame *frame);

/* Where an instruction touches the word of an inlined lock. */
const LockSite *lock_site_of_access(LockSites *sites, const Frame *frame, const Instruction *access,
                                    const LockCode *code);
