#include "analysis/thread_time.h"

#include "analysis/selection.h"
#include "events/twins.h"
#include "profile/slices.h"

static Series series_new(const ThreadTime *times, const char *lock)
{
    return (Series){lock, .slices = g_new0(double, times->count)};
}

static void series_clear(void *series)
{
    g_free(((Series *)series)->slices);
}

static void add(const ThreadTime *times, Series *series, const Count *count, double seconds)
{
    uint32_t slice = times->count ? (count->key.time - times->first) / times->interval : 0;
    series->total += seconds;
    if (slice < times->count)
        series->slices[slice] += seconds;
}

static ThreadState state_of(Reason reason)
{
    static const ThreadState states[] = {
        [REASON_OTHER] = STATE_OTHER,
        [REASON_LOCK] = STATE_LOCKS,
        [REASON_IO] = STATE_IO,
        [REASON_IDLE] = STATE_IDLE,
        [REASON_PREEMPTED] = STATE_PREEMPTED,
        [REASON_CONDITION] = STATE_OTHER,
    };
    return states[reason];
}

/* Switches give the time on the CPU exactly, where samples may leave out the kernel's. */
static EventId event_of_running(const Profile *profile)
{
    EventId id;
    if (profile_find_event(profile, ON_CPU_EVENT, &id))
        return id;
    for (id = 0; id < profile->events->len && profile_event(profile, id)->kind != EVENT_TIME;)
        id++;
    return id;
}

/* Switches and perf's --off-cpu tell of the same time, and switches tell of all of it. */
static bool is_waiting(const Profile *profile, const Event *event)
{
    return event->kind == EVENT_WAIT &&
           (!profile->origin.has_switches || g_str_equal(event->name, "wait"));
}

static bool add_states(ThreadTime *times, Analysis *analysis, const Query *query, GError **error)
{
    const Profile *profile = analysis->profile;
    EventId running = event_of_running(profile);
    Query all = {.filters = query->filters, .lock_files = query->lock_files};
    all.filters.with_helpers = true;
    g_auto(Selection) selection = {0};
    if (!selection_init(&selection, analysis, &all, error))
        return false;
    g_auto(Twins) twins = twins_find(profile, selection.totals);
    double scale = running < profile->events->len
                       ? seconds_a_period(profile_event(profile, running), twins.totals[running])
                       : NAN;
    for (guint i = 0; !isnan(scale) && i < selection.counts->len; i++) {
        const Count *count = selection.counts->pdata[i];
        double period = (double)count->amount.period;
        if (twins.firsts[count->key.event] == running) {
            add(times, &times->states[STATE_RUNNING], count, period * scale);
        } else if (is_waiting(profile, profile_event(profile, count->key.event))) {
            Reason reason = locks_activity(analysis->locks, &count->key, NULL).reason;
            add(times, &times->states[state_of(reason)], count, period / 1e9);
            times->has_waits = true;
        }
    }
    return true;
}

static void add_lock(ThreadTime *times, Analysis *analysis, const LockCost *cost, double scale)
{
    Series series = series_new(times, cost->label);
    for (guint i = 0; cost->asleep && i < cost->asleep->portions->len; i++) {
        const Portion *wait = group_portion(cost->asleep, i);
        add(times, &series, wait->count, portion_period(wait) / 1e9);
    }
    for (guint i = 0; cost->spinning > 0 && !isnan(scale) && i < cost->running->portions->len;
         i++) {
        const Portion *sample = group_portion(cost->running, i);
        double seconds =
            portion_is_spinning(analysis, cost, sample) ? portion_period(sample) * scale : 0;
        add(times, &series, sample->count, seconds);
        add(times, &times->states[STATE_LOCKS], sample->count, seconds);
        add(times, &times->states[STATE_RUNNING], sample->count, -seconds);
    }
    g_array_append_val(times->locks, series);
}

bool thread_time_init(ThreadTime *times, Analysis *analysis, const Query *query,
                      const LockCosts *costs, GError **error)
{
    const Origin *origin = &analysis->profile->origin;
    *times = (ThreadTime){.interval = origin->interval,
                          .start = (double)origin->skipped / 1e9,
                          .end = (double)(origin->skipped + origin->duration) / 1e9,
                          .locks = g_array_new(FALSE, FALSE, sizeof(Series))};
    g_array_set_clear_func(times->locks, series_clear);
    if (origin->interval && origin->duration && !origin->is_sum) {
        times->first = slice_at(origin, origin->start + origin->skipped);
        uint32_t later = (slice_at(origin, UINT64_MAX) - times->first) / origin->interval;
        times->count = MIN(later, MOST_SLICES) + 1;
    }
    for (ThreadState state = 0; state < STATE_COUNT; state++)
        times->states[state] = series_new(times, NULL);
    if (!add_states(times, analysis, query, error))
        return false;
    for (guint i = 0; i < costs->locks->len; i++)
        if (g_array_index(costs->locks, LockCost, i).seconds > 0)
            add_lock(times, analysis, &g_array_index(costs->locks, LockCost, i),
                     costs->seconds_a_period * costs->scale);
    return true;
}

void thread_time_clear(ThreadTime *times)
{
    for (ThreadState state = 0; state < STATE_COUNT; state++)
        series_clear(&times->states[state]);
    g_clear_pointer(&times->locks, g_array_unref);
}

double slice_seconds(const ThreadTime *times, uint32_t slice)
{
    double time = (times->first + (double)slice * times->interval) / 1e3;
    return CLAMP(time, times->start, times->end);
}

double mean_threads(const ThreadTime *times, const Series *series, uint32_t first, uint32_t end)
{
    double seconds = 0, length = slice_seconds(times, end) - slice_seconds(times, first);
    for (uint32_t slice = first; slice < MIN(end, times->count); slice++)
        seconds += series->slices[slice];
    /* A sample at the very end may stand for more time than is left of its slice. */
    return fmax(seconds, 0) / fmax(length, (double)(end - first) * times->interval / 2e3);
}
