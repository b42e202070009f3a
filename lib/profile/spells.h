/* When each thread was on and off the CPU. Only recordings with context switches have this. */
#pragma once

#include "base/cursor.h"
#include "profile/profile.h"

typedef enum { SPELL_RUNNING, SPELL_ASLEEP, SPELL_PREEMPTED, SPELL_KINDS } SpellKind;

/* The time from one switch of a thread to its next, cut down to the window that was read. */
typedef struct {
    SpellKind kind;
    int32_t cpu;    /* that it ran on or left, even without KEEP_CPU; or UNKNOWN_ID */
    uint64_t start; /* in nanoseconds, on the recording's clock */
    uint64_t end;
    /* Off the CPU: the thread, and the location, stack and access of any sample at the switch. */
    SampleKey at;
} Spell;

/*
 * One thread's spells, in order of time. Nothing is known of a gap between two. There may be
 * millions, so each is four LEB128 numbers, which take about eight bytes in all.
 */
typedef struct {
    int32_t tid;    /* even without KEEP_TID */
    uint32_t input; /* each recording in a sum has its own clock, and its own tids */
    uint64_t last_end;
    GByteArray *bytes;
} ThreadSpells;

/* The profile owns it. Inputs must come in rising order. */
ThreadSpells *profile_add_thread_spells(Profile *profile, int32_t tid, uint32_t input);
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
