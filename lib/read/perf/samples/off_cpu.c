#include "read/perf/samples/off_cpu.h"

#include "profile/slices.h"

#include <math.h>

static bool is_whole(const Origin *origin, TimeSpan window)
{
    return window.first <= origin->start && window.last == UINT64_MAX;
}

/* In any one slice it would look like a stall. */
static void spread_evenly(Profile *profile, SampleKey key, uint64_t period)
{
    const Origin *origin = &profile->origin;
    uint64_t end = origin->start + origin->duration, left = period;
    for (uint64_t from = origin->start, until; from < end; from = until) {
        until = slice_end(origin, from, end);
        double fraction = (double)(until - from) / (double)(end - from);
        uint64_t part = until == end ? left : (uint64_t)fmin((double)left * fraction, 0x1p63);
        key.time = slice_at(origin, from);
        profile_add_count(profile, key, (Amount){from == origin->start, part});
        left -= part;
    }
}

static void add_untimed(Profile *profile, TimeSpan window, SampleKey key, uint64_t period)
{
    const Origin *origin = &profile->origin;
    if (!is_whole(origin, window)) {
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: perf --off-cpu does not say when most sleeps were, so --time leaves them out",
                 origin->name);
    } else if (origin->interval) {
        spread_evenly(profile, key, period);
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: perf --off-cpu does not say when most sleeps were, so they are spread evenly "
                 "over time",
                 origin->name);
    } else {
        profile_add_count(profile, key, (Amount){1, period});
    }
}

void off_cpu_add(Profile *profile, TimeSpan window, const Sample *sample, SampleKey key)
{
    if (!sample->time || sample->time >= FIRST_FALSE_TIME) {
        key.cpu = UNKNOWN_ID; /* perf writes a zero */
        add_untimed(profile, window, key, sample->period);
        return;
    }
    uint64_t start = MAX(sample->time - MIN(sample->period, sample->time), window.first);
    profile_add_span(profile, key, start, MIN(sample->time, window.last));
}
