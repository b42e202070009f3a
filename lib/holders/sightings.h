/* What the stack of each moment shows: the lock that it waits for, and those that it holds. */
#pragma once

#include "holders/stacks.h"
#include "holders/tracks.h"
#include "locks/answers.h"

/* A critical section, as reached through one list of callers. */
typedef struct {
    const FlowStep *take; /* NULL if only a release shows it */
    const LockRow *row;   /* NULL if it is seen at a release, which has its own */
    uint64_t callers;     /* a hash of the frames outside it */
    const char *holder;
    uint32_t mode;      /* a SectionEffect */
    uint32_t is_unsure; /* as in FrameSection */

    /* Its stack is `frame`, and the last `outer_depth` frames of the stack of `key`. */
    const Frame *frame;
    uint32_t key;
    uint32_t outer_depth;

    GArray *samples;       /* the keys of those that fell in it, or NULL */
    uint64_t ran, sampled; /* the nanoseconds on the CPU that releases show, and their samples */
    StringId holder_name;  /* these two are in the profile; zero until they are needed */
    StackId stack;
} Section;

typedef struct {
    LockId lock;     /* that it takes or releases; else `row` is NULL */
    Reason reason;   /* if it is a sleep */
    bool is_waiting; /* on the CPU, or as it lost that: it spins, or is in a call that may sleep */
    bool is_parked;  /* the lock's waiters each sleep on something of their own */
    bool is_in_call;
    bool has_backed_off;
    bool is_acquiring; /* it may be doing either, or be about to succeed */
    bool is_bounded;   /* the code shows both ends of the section that it begins or ends */
    Section *released; /* of a wake-up */
    uint32_t first_held, held_count;
    const Frame *root;   /* the outermost */
    const char *place;   /* the function that it ran or slept in, or NULL */
    StringId place_name; /* the same in the profile; zero until it is needed */
} Sighting;

typedef struct {
    Sighting *by_key;
    bool *has_lock;  /* by key: it is at a lock, or holds one */
    GPtrArray *held; /* Sections, by the sightings' indexes */
    Interner sections;
    StackReading *stacks; /* which the sections point into */
    bool has_kernel;      /* some sample fell there */
    bool has_blind_sleeps;
    guint lock_spells; /* how many spells off the CPU have a stack that is at a lock */
} Sightings;

/* What they are worked out from. */
typedef struct {
    const Profile *profile;
    Images *images;
    Callers *callers;
    Blame *blame;
    Locks *locks;
} HolderSources;

void sightings_init(Sightings *sightings, const HolderSources *sources, const MomentSurvey *survey);
void sightings_clear(Sightings *sightings);

static inline const Sighting *sighting_of(const Sightings *sightings, const Moment *moment)
{
    return &sightings->by_key[moment->key];
}

static inline Section *sighting_held(const Sightings *sightings, const Sighting *sighting,
                                     uint32_t index)
{
    return sightings->held->pdata[sighting->first_held + index];
}
