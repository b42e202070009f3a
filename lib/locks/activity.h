/* What a sample was doing: taking a lock, and for whom, or waiting for something else. */
#pragma once

#include "blame/blame.h"
#include "locks/lock_code.h"

typedef enum {
    REASON_OTHER,
    REASON_LOCK,
    REASON_IO,
    REASON_IDLE,
    REASON_PREEMPTED,
} Reason;

const char *reason_name(Reason reason);

typedef struct {
    Reason reason;
    Phase phase;          /* of lock time */
    const Family *family; /* of lock time */
    const char *caller;   /* the nearest named function outside the lock or wait; or NULL */
    const void *site;     /* the same for all that take a lock at one place; or NULL */
    bool is_in_call;      /* the kernel is at work on the lock's word, as for a futex */
    bool is_parked;       /* on a word of the waiter's own, which says nothing of the lock */
} Activity;

typedef struct Activities Activities;

Activities *activities_new(const Profile *profile, Images *images, Callers *callers, Blame *blame,
                           const Catalogue *catalogue);
void activities_free(Activities *activities);

/* `suspect` is one of the sample's, or NULL if it has none. */
Activity activity_of(Activities *activities, const SampleKey *sample, const Suspect *suspect);

/* Cheaply rules out most samples. */
bool activity_may_have_word(Activities *activities, const SampleKey *sample);

/* The word that a sample of lock time was at, or is parked on. False if it is unknown. */
bool activity_word(Activities *activities, const SampleKey *sample, const Activity *activity,
                   Access *word);
