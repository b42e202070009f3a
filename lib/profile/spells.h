/* When each thread was on and off the CPU, if its switches were recorded, and when it was seen. */
#pragma once

#include "base/cursor.h"
#include "profile/profile.h"

typedef enum { SPELL_RUNNING, SPELL_ASLEEP, SPELL_PREEMPTED, SPELL_KINDS } SpellKind;

/* The time from one switch of a thread to its next. */
typedef struct {
    SpellKind kind;
    int32_t cpu;    /* that it ran on or left, even without KEEP_CPU; or UNKNOWN_ID */
    uint64_t start; /* in nanoseconds, on the recording's clock */
    uint64_t end;
    /* The thread; off the CPU, also the location, stack and access of any sample at the switch. */
    SampleKey at;
    uint32_t key; /* as it is read: the index of `at` among the profile's `spell_keys` */
} Spell;

/*
 * One thread's spells, in order of time. Nothing is known of a gap between two. There may be
 * millions, so each is four LEB128 numbers, which take about eight bytes in all.
 */
typedef struct {
    int32_t pid, tid; /* even without KEEP_TID */
    uint32_t input;   /* each recording in a sum has its own clock, and its own tids */
    uint64_t last_end;
    GByteArray *bytes;
} ThreadSpells;

/* The profile owns it. Inputs must come in rising order. */
ThreadSpells *profile_add_thread_spells(Profile *profile, int32_t pid, int32_t tid, uint32_t input);
void thread_spells_free(void *thread);

void profile_add_spell(Profile *profile, ThreadSpells *thread, const Spell *spell);

typedef struct {
    const Profile *profile;
    Cursor unread;
    uint64_t last_end;
} SpellIterator;

/* Over the spells of one of `profile->spells`. */
SpellIterator spells_of(const Profile *profile, const ThreadSpells *thread);
bool spells_next(SpellIterator *iterator, Spell *spell);

typedef enum {
    TICK_NONE,
    TICK_CLOCK, /* a sample of the first event of time */
    TICK_SLEEP, /* the thread is about to sleep */
    TICK_WAKE,  /* it is about to wake another */
} TickKind;

/* A sample with its time. A profile has them in no order. */
typedef struct {
    uint64_t time;
    union {
        uint64_t period;
        uint64_t channel; /* the address that both a sleeper and its waker give; or zero */
    };
    int32_t pid;
    int32_t tid;
    uint32_t key; /* among the profile's `spell_keys` */
    int16_t cpu;
    uint16_t kind;
} Tick;

/* Fills in the tick's `key`. One of TICK_NONE is left out. */
void profile_add_tick(Profile *profile, Tick tick, SampleKey key);

static inline const SampleKey *profile_spell_key(const Profile *profile, uint32_t id)
{
    return interner_item(&profile->spell_keys, id);
}
