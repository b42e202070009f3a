/* Every lock word in a profile, and the row that each belongs to. */
#pragma once

#include "locks/activity.h"
#include "locks/names.h"

/* One lock, or an array of them. */
typedef struct {
    const char *label;
    const Family *family;
    const char *likely; /* its name, as the catalogue guesses it from the caller; or NULL */
    bool is_named; /* the label is a variable's or a range's name; else it starts with the family's
                    */
} LockRow;

typedef struct {
    const LockRow *row; /* NULL if the sample is not lock time */
    const Access *word; /* NULL if its address is unknown */
    uint32_t member;    /* with a word: tells the locks of an array apart */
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

LockId census_identify(Census *census, const SampleKey *sample, const Suspect *suspect);
