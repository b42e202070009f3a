/* Finding holders takes longer than all the rest of an overview, and may be of no use. */
#pragma once

#include "locks/locks.h"

/*
 * False for a long run in which nobody waited for a lock, unless hotlock-record made it: that may
 * be a run with one client, which is there to show how long locks are held.
 */
bool holders_may_matter(const Profile *profile, Blame *blame, Locks *locks);
