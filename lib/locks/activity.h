/* What a sample was doing: taking a lock, and for whom, or waiting for something else. */
#pragma once

#include "blame/blame.h"
#include "locks/stack_walk.h"

/* By Reason, and then NULL. */
extern const char *const reason_names[];

typedef struct Activities Activities;

Activities *activities_new(const Profile *profile, Images *images, Callers *callers, Blame *blame,
                           const Catalogue *catalogue);
void activities_free(Activities *activities);

Walker *activities_walker(Activities *activities);

/* `suspect` is one of the sample's, or NULL if it has none. */
Activity activity_of(Activities *activities, const SampleKey *sample, const Suspect *suspect);

/* Rules out most samples without blaming them. A condition counts as a lock here. */
bool activity_may_be_lock(Activities *activities, const SampleKey *sample);

/* The word of the lock that an activity is about. False if it is unknown. */
bool activity_word(Activities *activities, const SampleKey *sample, const Activity *activity,
                   Access *word);
