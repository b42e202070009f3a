/* Deciding which words are one lock, which locks are one array, and what each is called. */
#pragma once

#include "locks/census.h"

typedef struct {
    const Family *family;
    const char *caller; /* in the sources' strings, or NULL */
    double weight;
} WordUse;

typedef struct {
    Access access;
    double samples;
    GArray *uses;        /* WordUse: who has taken it */
    const Family *parks; /* whose waiters were seen to sleep on it, or be woken; or NULL */

    /* Worked out by fold_words(). */
    const Family *family;
    const char *caller;
    const char *name;   /* of its variable or range, or NULL */
    const char *region; /* of a word without a name: see data_region() */
    bool is_array;      /* all words with its name are one row, however few */
    bool is_parking;    /* it is not the lock itself, but a word that its waiters sleep on */
    uint32_t member;
    const char *label;
} Word;

void fold_words(const LockSources *sources, Word *words, size_t count);

/* "LWLock from GetSnapshotData". `where` and `caller` may be NULL. */
const char *fold_label(const LockSources *sources, const Family *family, const char *where,
                       const char *caller);
