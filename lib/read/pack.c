/* Packs as an input format. */
#include "pack/pack.h"
#include "base/error.h"
#include "profile/slices.h"
#include "read/format.h"

/* A slice is within the window if its middle is. */
static uint64_t nearest_slice(const Origin *origin, uint64_t time)
{
    uint64_t length = origin->interval * MILLISECOND;
    return (time - origin->start + length / 2) / length * length;
}

/* A pack does not say when an event was throttled, so that is taken to be even. */
static void keep_slices(Profile *profile, uint64_t first, uint64_t end)
{
    g_autofree double *throttled = g_new0(double, profile->events->len);
    for (EventId id = 0; id < profile->events->len; id++)
        if (profile_event(profile, id)->throttled_period)
            throttled[id] = (double)profile_event(profile, id)->throttled_period /
                            (double)MAX(profile_total(profile, id).period, 1);
    profile_keep_slices(profile, first, end);
    for (EventId id = 0; id < profile->events->len; id++)
        if (throttled[id] > 0)
            profile_event(profile, id)->throttled_period =
                (uint64_t)MIN(throttled[id] * (double)profile_total(profile, id).period, 0x1p63);
}

static bool cut_to_window(Profile *profile, const TimeRange *range, GError **error)
{
    Origin *origin = &profile->origin;
    if (!origin->interval)
        return failure(error, "%s: %s keeps no times; give --time to hotlock-pack instead",
                       origin->name, origin->is_old_pack ? "a pack of format 1" : "this pack");
    TimeSpan whole = {origin->start, origin->start + origin->skipped + origin->duration};
    TimeSpan window = time_range_resolve(range, whole);
    uint64_t first = CLAMP(window.first, whole.first + origin->skipped, whole.last);
    uint64_t last = CLAMP(window.last, first, whole.last), length = whole.last - whole.first;
    uint64_t from = first == whole.first + origin->skipped ? 0 : nearest_slice(origin, first);
    uint64_t until = last == whole.last && first < last ? UINT64_MAX : nearest_slice(origin, last);
    keep_slices(profile, from / MILLISECOND, first < last ? until / MILLISECOND : 0);
    origin->skipped = CLAMP(from, origin->skipped, length);
    origin->duration = CLAMP(until, origin->skipped, length) - origin->skipped;
    if (!profile->counts.count)
        time_range_report_empty(profile, whole);
    else if (origin->skipped != first - whole.first || origin->duration != last - first)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: keeps time in slices of %g s, so --time is from %gs to %gs", origin->name,
                 origin->interval / 1e3, (double)origin->skipped / 1e9,
                 (double)(origin->skipped + origin->duration) / 1e9);
    return true;
}

static bool read_pack(const Input *input, const ReadRequest *request, Profile *profile,
                      GError **error)
{
    const TimeRange *range = &request->options.time;
    if (time_range_is_set(range)) {
        profile->kept |= KEEP_TIME;
        profile->is_for_pack = false; /* the window is cut from whole counts */
    }
    if (!pack_read(input->fd, input->size,
                   (PackRequest){request->keep_for_locks, request->keep_for_causes}, profile,
                   error)) {
        g_prefix_error(error, "%s: ", input->name);
        return false;
    }
    return !time_range_is_set(range) || cut_to_window(profile, range, error);
}

const InputFormat pack_format = {pack_recognises, read_pack};
