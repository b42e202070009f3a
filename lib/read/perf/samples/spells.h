/* From one thread's steps, in order of time, to its spells on and off the CPU. */
#pragma once

#include "profile/moments.h"
#include "read/perf/samples/history.h"

typedef enum { SPELL_RUNNING, SPELL_ASLEEP, SPELL_PREEMPTED } SpellKind;

/* The spells in one slice of time that are alike. */
typedef struct {
    /* Two numbers in each word, since a hash that reads a word would wait for its halves. */
    uint64_t key_and_flags; /* among the profile's `moment_keys`; those of a wait, or zero */
    uint64_t thread_and_cpu;
    uint32_t time;
    Amount amount;
} SpellSum;

/* The time from one switch of a thread to its next. */
typedef struct {
    SpellKind kind;
    int32_t cpu; /* that it ran on or left */
    uint64_t start;
    uint64_t channel;
    uint32_t key; /* off the CPU, that of any sample at the switch */
} Spell;

typedef struct {
    const Profile *profile;
    TimeSpan window;        /* the sums are cut down to it */
    GArray *sums;           /* SpellSum, of the slices that are over */
    Interner recent;        /* those of the slice at hand, which are few and so quick to find */
    ThreadMoments *moments; /* gets the spells off the CPU, and the samples; or NULL */
    GArray *later;          /* StoredMoments that must follow the spell under way; or NULL */
    enum { THREAD_UNSEEN, THREAD_ON_CPU, THREAD_OFF_CPU, THREAD_GONE } state;
    Spell spell;     /* the one under way */
    ThreadId thread; /* its latest id */
    bool is_leaving; /* it has had the sample that comes before a switch */
    Step leaving;
    Step marker;
    uint64_t marker_expires; /* zero if there is none */
    TimeSpan slice;          /* the last that was asked for, and its name in keys */
    uint32_t slice_time;
    /* These count waits. */
    uint64_t begun;
    uint64_t unended; /* the thread was seen to run again, but not to come back */
} SpellTracker;

/* These two go round any use of the others. The second gives the SpellSums, to be freed. */
void spell_tracker_open(SpellTracker *tracker);
GArray *spell_tracker_close(SpellTracker *tracker);

/* A StepVisitor. */
void spell_tracker_take(void *tracker, const Step *step);

/* The thread runs, so a wait that is still open has lost its end. */
void spell_tracker_drop_wait(SpellTracker *tracker);

/* Ends the spell under way. False if nothing of it is within the window. */
bool spell_tracker_end(SpellTracker *tracker, uint64_t time);
