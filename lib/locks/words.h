/* From the words that samples touched to the locks that those are part of. */
#pragma once

#include "locks/census.h"

/* One way in which a lock was seen to be used. It has no padding. */
typedef struct {
    const Family *family;
    const LockSite *site; /* or NULL */
    const char *caller;   /* in the sources' strings, or NULL */
    uint32_t releases;
    uint32_t may_name; /* what the site says is about this lock */
} LockUse;

typedef struct {
    Access word;  /* the lowest */
    uint64_t end; /* just past the highest */
    const Family *family;
    GArray *uses; /* LockUse */

    /* For arrays.h and labels.h. */
    const char *name;
    bool is_name_sure; /* it follows from the address, and not from a place that takes the lock */
    int64_t partition;
    uint32_t row;
} Lock;

typedef struct Words Words;

Words *words_new(void);
void words_free(Words *words);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Words, words_free)

void words_add(Words *words, const Access *word, const LockUse *use);

/* By their memory, and then by address. */
int compare_places(const Access *a, const Access *b);

/* The Locks, in order of address. */
GArray *words_to_locks(const Words *words, const LockSources *sources);

/* The one of those that a word is part of, or NULL. */
const Lock *lock_holding(const GArray *locks, const Access *word);

/* How far a lock is above another; UINT64_MAX if they are in different memory. */
uint64_t lock_distance(const Lock *lower, const Lock *upper);
