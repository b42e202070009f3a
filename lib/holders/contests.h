/* For each lock: who waited for it and who held it, in time. */
#pragma once

#include "holders/sightings.h"

typedef struct {
    uint64_t start;
    uint64_t end;
} Span;

/* One of a thread's moments. */
typedef struct {
    uint64_t time; /* its start */
    const Track *track;
    const Moment *moment;
} Occasion;

typedef struct Contest Contest;

typedef enum __attribute__((packed)) {
    HOLDING_SAMPLE,
    HOLDING_SPELL,
    HOLDING_UNSAMPLED, /* on the CPU, where only the kernel can have been */
} HoldingKind;

/* How it is known that a thread held a lock. */
typedef enum __attribute__((packed)) {
    BY_STACK,
    BY_RELEASE,
    BY_GUESS, /* the nearest sample of a preempted thread, or a place with ways both in and out */
} Evidence;

/* A sample or a spell in a critical section. */
typedef struct {
    uint64_t start; /* a sample stands for as long a time before it as after it */
    uint64_t end;
    const Track *track;
    const Moment *moment;
    Section *section;
    uint32_t key; /* whose stack is shown, or NO_STACK */
    HoldingKind kind;
    Evidence evidence;
    bool is_brief; /* the thread's samples on either side were not in the section */
    bool is_charged;
    HoldId hold;      /* zero until it is described */
    uint32_t awaited; /* see holding_awaited() */
} Holding;

#define NO_STACK UINT32_MAX

/*
 * The lock is one of a row, as far as releases tell them apart: by its word, by its process, or
 * else by the thread that held it. Without releases it is all of them.
 */
struct Contest {
    const LockRow *row;
    const Access *word;
    int32_t pid;
    int32_t holder; /* a tid */

    GArray *waits;      /* Span, off the CPU */
    GArray *spins;      /* Occasion: the samples that wait, or may */
    GArray *releases;   /* Occasion: those that woke a waiter */
    GArray *handovers;  /* Span: the lock was released, and no waiter had run since */
    GArray *holdings;   /* Holding */
    uint64_t unbounded; /* of the waiting, that at places whose section the code does not show */
    Hold hold;          /* with only its lock; that has no name until it is needed */
    uint32_t index;
    uint32_t locks; /* that were waited for, and have addresses */
    bool is_pooled; /* it may be several locks */
    bool is_lonely; /* one thread held it, and none waited */
};

/* A thread held the lock from `start` until it released it. */
typedef struct {
    uint64_t start;
    Occasion release;
    Contest *contest;
} Tenure;

typedef struct {
    const Sightings *sightings;
    const GArray *tracks;
    Interner known;
    GPtrArray *all;         /* Contest */
    GHashTable *woken_rows; /* those whose releases were recorded */
    GArray *tenures;
    unsigned jobs;
} Contests;

/* With their waits, spins and releases, in order of time; and the tenures of those by holder. */
void contests_init(Contests *contests, const Sightings *sightings, const GArray *tracks,
                   unsigned jobs);
void contests_clear(Contests *contests);

/* That of a lock, as the thread of `track` has it. */
Contest *contest_of(Contests *contests, LockId lock, const Track *track);

/* Leaves out the waiting and the holdings that are outside a window. */
void contest_cut(Contest *contest, TimeSpan window);

static inline Contest *contest_awaited(const Contests *contests, const Moment *moment)
{
    return moment->awaited ? contests->all->pdata[moment->awaited - 1] : NULL;
}
