#include "holders/contention.h"

#include "locks/answers.h"

#include <math.h>

static const double LEAST_ASLEEP = 50e6; /* nanoseconds */
/* Shares of all samples. A loop of nothing but attempts looks like a lock that is taken at once. */
static const double LEAST_SPINNING = 0.001, LEAST_ATTEMPTS_AT_ONE_PLACE = 0.02;

typedef struct {
    const Profile *profile;
    double samples, spinning, asleep;
    double *attempts; /* by location */
    double most_attempts;
} Waiting;

static void add_portion(Waiting *waiting, Locks *locks, const Count *count, const Suspect *suspect)
{
    Activity activity = locks_apparent_activity(locks, &count->key, suspect);
    bool may_be_lock = activity.reason == REASON_LOCK ||
                       (activity.reason == REASON_CONDITION && count->key.access);
    /* The holders of the kernel's own locks are never found. */
    if (!may_be_lock || activity.is_in_kernel)
        return;
    double share = suspect ? suspect->share : 1, samples = share * (double)count->amount.samples;
    if (sample_kind(waiting->profile, &count->key) == EVENT_WAIT)
        waiting->asleep += share * (double)count->amount.period;
    else if (activity.phase == PHASE_SPINNING || activity.is_in_call)
        waiting->spinning += samples;
    else
        waiting->most_attempts =
            fmax(waiting->most_attempts, waiting->attempts[count->key.location] += samples);
}

static void add_count(Waiting *waiting, Blame *blame, Locks *locks, const Count *count)
{
    EventKind kind = profile_event(waiting->profile, count->key.event)->kind;
    if ((kind != EVENT_TIME && kind != EVENT_WAIT) || !locks_may_identify(locks, &count->key))
        return;
    Suspects suspects = blame_sample(blame, &count->key);
    for (uint32_t i = 0; i < MAX(suspects.count, 1); i++)
        add_portion(waiting, locks, count, suspects.count ? &suspects.suspects[i] : NULL);
}

bool holders_may_matter(const Profile *profile, Blame *blame, Locks *locks)
{
    g_autofree double *attempts = g_new0(double, profile->locations.count);
    Waiting waiting = {profile, .attempts = attempts};
    for (EventId id = 0; id < profile->events->len; id++)
        if (profile_event(profile, id)->kind == EVENT_TIME)
            waiting.samples += (double)profile_total(profile, id).samples;
    if (profile->origin.unseen || waiting.samples <= FEW_SAMPLES)
        return true;
    for (uint32_t i = 0; i < profile->counts.count; i++)
        add_count(&waiting, blame, locks, profile_count(profile, i));
    return waiting.asleep >= LEAST_ASLEEP || waiting.spinning >= LEAST_SPINNING * waiting.samples ||
           waiting.most_attempts >= LEAST_ATTEMPTS_AT_ONE_PLACE * waiting.samples;
}
