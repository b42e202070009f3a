/* Every lock in a profile, and the row that each belongs to. */
#pragma once

#include "locks/activity.h"
#include "locks/names.h"

/* One lock, an array of them, or the samples of a family and caller whose lock is unknown. */
typedef struct {
    const char *label;
    const Family *family;
    const char *likely; /* its name, as a user's catalogue guesses it from the caller; or NULL */
    bool is_named;      /* else the label has the family's name, and some of its takers */
    const char *const *takers; /* of a lock with an address: the functions, sorted, then NULL */
    const Access *word;        /* of its first lock, or NULL */
    bool is_one_lock;          /* as far as is known, it is no array */
} LockRow;

typedef struct {
    const LockRow *row; /* NULL if the sample is not lock time */
    const Access *word; /* the lock's lowest, which stands for it; NULL if its address is unknown */
    int64_t partition;  /* its index in a named array, or -1 */
} LockId;

/* What the analyses of locks and lines are made from. */
typedef struct {
    const Profile *profile;
    Images *images;
    Blame *blame;
    StringPool *strings; /* for labels */
    Catalogue *catalogue;
    Names *names;
    Activities *activities;
} LockSources;

typedef struct Census Census;

/* It takes in all the profile's samples, so that no filter changes what a lock is called. */
Census *census_new(const LockSources *sources);
void census_free(Census *census);

/* A condition has a row too if its word is known as a lock's from other samples. */
LockId census_identify(Census *census, const SampleKey *sample, const Suspect *suspect);

LockId census_identify_hold(Census *census, HoldId id);

/* The lock at a word. One without samples gets a row if it has a name; else `row` is NULL. */
LockId census_lock_at(Census *census, const Access *word, const Family *family);

/* For a place that takes a lock, of which only `family`, `site` and `caller` are known. */
const LockRow *census_row_without_word(Census *census, const Activity *activity);
