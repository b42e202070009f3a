#include "analysis/ceilings.h"

#include "locks/answers.h"

enum { LEAST_SAMPLES = 10 };

typedef struct {
    const char *lock;
    double held, needed, variance, samples;
} Sums;

/* On a larger machine a holder is not preempted, and what it waits for is another lock's cost. */
static void add_portion(Sums *sums, const Hold *hold, const Portion *portion)
{
    double seconds = portion_period(portion) / 1e9, samples = portion_samples(portion);
    sums->held += seconds;
    if (hold->state == HOLDER_PREEMPTED || hold->state == HOLDER_WAITING)
        return;
    sums->needed += seconds;
    sums->samples += samples;
    sums->variance += seconds * seconds / fmax(samples, portion_share(portion));
}

static int compare_ceilings(const void *left, const void *right)
{
    const Ceiling *a = left, *b = right;
    return (b->needed > a->needed) - (b->needed < a->needed) ?: strcmp(a->lock, b->lock);
}

GArray *ceilings_of(Analysis *analysis, const Groups *held)
{
    g_auto(Interner) locks;
    interner_init(&locks, sizeof(const char *), sizeof(Sums));
    for (guint i = 0; i < held->groups->len; i++) {
        const Group *group = groups_at(held, i);
        if (!g_str_equal(profile_event(analysis->profile, group->event)->name, HELD_EVENT))
            continue;
        for (guint k = 0; k < group->portions->len; k++) {
            const Hold *hold = portion_hold(analysis, group_portion(group, k));
            if (hold->flags & HOLD_EXCLUSIVE && hold->flags & HOLD_OF_ONE)
                add_portion(interner_get(&locks, group->values, sizeof(const char *)), hold,
                            group_portion(group, k));
        }
    }
    GArray *ceilings = g_array_new(FALSE, FALSE, sizeof(Ceiling));
    for (uint32_t i = 0; i < locks.count; i++) {
        const Sums *sums = interner_item(&locks, i);
        Ceiling ceiling = {
            sums->lock, sums->held, sums->needed, 1.96 * sqrt(sums->variance) / sums->needed,
            sums->samples >= LEAST_SAMPLES &&
                !catalogue_batches(locks_walker(analysis->locks)->catalogue, sums->lock)};
        g_array_append_val(ceilings, ceiling);
    }
    g_array_sort(ceilings, compare_ceilings);
    return ceilings;
}
