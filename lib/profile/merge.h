/* Adding one profile to another: every id of the second is translated to the first's. */
#pragma once

#include "profile/profile.h"

/* Adds `more` to `profile`, keeping the order in which things first appeared. */
void profile_merge(Profile *profile, const Profile *more);

/* A copy of a profile that has no samples yet, in which everything has the same id. */
Profile *profile_copy_header(const Profile *profile);

typedef struct Merge Merge;

/* profile_merge() in two steps, between which more can be added in the ids of `more`. */
Merge *merge_begin(Profile *profile, const Profile *more);
void merge_end(Merge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merge, merge_end)

void merge_add_count(Merge *merge, const Count *count);

/* The new id of each of its threads, and of each of its `moment_keys`. */
const ThreadId *merge_threads(const Merge *merge);
const uint32_t *merge_moment_keys(Merge *merge);
