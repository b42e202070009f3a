/* The threads' moments, in a form that can be gone through in either direction. */
#pragma once

#include "profile/moments.h"

typedef struct {
    uint64_t start;
    uint64_t length; /* in nanoseconds; of a sample, the time that it stands for */
    uint32_t key;    /* among the profile's `moment_keys` */
    union {
        uint32_t channel;  /* equal for a sleep and the wake-up that ends it; zero if unknown */
        int32_t neighbour; /* of a preemption: see moment_seen() */
    };
    uint32_t awaited; /* for contests.h: one more than the index of the lock that it waits for */
    int16_t cpu;
    MomentKind kind;
    bool is_blind; /* a spell without a stack */
} Moment;

typedef struct {
    int64_t tid;
    int32_t pid;
    uint32_t count;
    Moment *moments;
    GArray *namings; /* Naming */
} Track;

/* How the moments with one key came about. Spells without a stack are not counted. */
typedef struct {
    uint64_t count;
    MomentKind kind;
} KeyUse;

/* What one pass over all the profile's moments shows. */
typedef struct {
    const Profile *profile;
    KeyUse *uses; /* by key */
    Interner channels;
    double nanoseconds_a_period;
    bool has_blind_sleeps;
} MomentSurvey;

void moment_survey_init(MomentSurvey *survey, const Profile *profile);
void moment_survey_clear(MomentSurvey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MomentSurvey, moment_survey_clear)

/*
 * An array of Tracks, which owns their moments. `has_lock` says of each key whether its stack shows
 * a lock. Moments that can have no bearing on any are left out.
 */
GArray *tracks_new(const MomentSurvey *survey, const bool *has_lock, unsigned jobs);

static inline bool moment_is_spell(const Moment *moment)
{
    return moment->kind >= MOMENT_ASLEEP;
}

static inline uint64_t moment_end(const Moment *moment)
{
    return moment->start + (moment_is_spell(moment) ? moment->length : 0);
}

/* The time on the CPU between a moment and the one before it. */
static inline uint64_t moment_gap(const Moment *moment)
{
    return moment->start - MIN(moment_end(moment - 1), moment->start);
}

/*
 * The moment whose stack stands for one: itself if it has a stack. A thread that was preempted was
 * most likely where its nearest sample is, unless it slept or woke another in between. Else NULL.
 */
static inline const Moment *moment_seen(const Moment *moment)
{
    if (!moment->is_blind)
        return moment;
    const Moment *neighbour = moment + (moment->kind == MOMENT_PREEMPTED ? moment->neighbour : 0);
    return neighbour->kind == MOMENT_SAMPLE ? neighbour : NULL;
}
