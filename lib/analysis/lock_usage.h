/* What lies behind the groups of the keys `lock` and `reason`. */
#pragma once

#include "analysis/groups.h"
#include "analysis/shares.h"
#include "locks/answers.h"

typedef struct {
    const LockRow *row;
    uint32_t members;    /* the distinct locks that have samples; zero without addresses */
    double skew;         /* the hottest member's period over the mean, so that 1 is even */
    const char *hottest; /* where that member is, or NULL */
} LockUsage;

LockUsage lock_usage(Analysis *analysis, const Group *group);
Shares *lock_callers(Analysis *analysis, const Group *group);

/* The locks that a group of waits slept on; for other waits, their callers. */
Shares *wait_places(Analysis *analysis, const Group *group);

typedef struct {
    const char *name;
    double samples;
    double period;
    double phases[PHASE_COUNT];
    Shares *callers;
} FamilyUsage;

/* An event's groups by lock, added up by family: FamilyUsage, largest first. */
GArray *lock_families(Analysis *analysis, const Groups *locks, EventId event);

bool locks_have_addresses(const Profile *profile);

/* How to record so that locks are told apart better, or NULL. */
const char *lock_advice(Analysis *analysis);

/* "Go" or "Java" if the profile has such a program, whose own locks hotlock cannot see; or NULL. */
const char *runtime_with_unseen_locks(Analysis *analysis);

/* Whether plain perf recorded waits and none has a stack, and what to do then. */
bool waits_lack_stacks(const Profile *profile);
#define WAIT_ADVICE "its waits have no stacks; hotlock-record takes those of sleeps on locks"
