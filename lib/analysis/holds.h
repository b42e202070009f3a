/* What the holders of locks were doing, in words. */
#pragma once

#include "analysis/groups.h"
#include "analysis/shares.h"

/* By HolderState, and then NULL. */
extern const char *const holder_state_names[];

/* The function whose section it is; or that the lock was free; or empty. */
const char *hold_holder(const Profile *profile, const Hold *hold);

/*
 * How a group's period divides: "running scan", "asleep in fdatasync", or a chain such as "waiting
 * for log_lock, held by flush: asleep in fdatasync". The group must keep its portions.
 */
Shares *holder_doings(Analysis *analysis, const Query *query, const Group *group);

/* The percentage of a group's period that no stack of its own shows to be in the section. */
double holder_inferred(const Analysis *analysis, const Group *group);

static inline const Hold *portion_hold(const Analysis *analysis, const Portion *portion)
{
    return profile_hold(analysis->profile, portion->count->key.hold);
}
