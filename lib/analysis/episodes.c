#include "analysis/episodes.h"

static const double SHORTEST_EPISODE = 0.25; /* seconds */
static const double LEAST_ACTIVITY = 0.05;   /* of the peak; below it the load is not there */
/* Waiting stands out if it doubles, and rises by all of these. */
static const double LEAST_THREADS = 0.5, LEAST_SHARE = 0.25, LEAST_DEVIATIONS = 6;
/* So does running that falls below this share of the usual. */
static const double COLLAPSE = 0.4;

typedef struct {
    const ThreadTime *times;
    uint32_t first, end; /* the slices from the start of the load to its end */
    double usual_load;   /* the threads that run, or wait for locks or I/O */
    bool *stands_out;
} Finder;

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double threads_at(const Finder *finder, const Series *series, uint32_t slice)
{
    return mean_threads(finder->times, series, slice, slice + 1);
}

/* The median of how far a series is from `level`. */
static double median_from(const Finder *finder, const Series *series, double level)
{
    uint32_t count = finder->end - finder->first;
    g_autofree double *distances = g_new(double, count);
    for (uint32_t i = 0; i < count; i++)
        distances[i] = fabs(threads_at(finder, series, finder->first + i) - level);
    qsort(distances, count, sizeof *distances, compare_numbers);
    return distances[count / 2];
}

static double load_at(const Finder *finder, uint32_t slice)
{
    double load = 0;
    for (ThreadState state = STATE_RUNNING; state <= STATE_IO; state++)
        load += threads_at(finder, &finder->times->states[state], slice);
    return load;
}

static void find_load(Finder *finder)
{
    double peak = 0;
    for (uint32_t slice = 0; slice < finder->end; slice++)
        peak = fmax(peak, load_at(finder, slice));
    while (load_at(finder, finder->first) < LEAST_ACTIVITY * peak)
        finder->first++;
    while (load_at(finder, finder->end - 1) < LEAST_ACTIVITY * peak)
        finder->end--;
    for (ThreadState state = STATE_RUNNING; state <= STATE_IO; state++)
        finder->usual_load += median_from(finder, &finder->times->states[state], 0);
}

static void mark_surges(Finder *finder, const Series *series)
{
    double usual = median_from(finder, series, 0);
    double rise = fmax(fmax(usual, LEAST_DEVIATIONS * median_from(finder, series, usual)),
                       fmax(LEAST_THREADS, LEAST_SHARE * finder->usual_load));
    for (uint32_t slice = finder->first; slice < finder->end; slice++)
        finder->stands_out[slice] |= threads_at(finder, series, slice) > usual + rise;
}

/* A load that is only starting or ending has not collapsed. */
static void mark_collapses(Finder *finder)
{
    const Series *running = &finder->times->states[STATE_RUNNING];
    double usual = median_from(finder, running, 0);
    double least =
        fmin(COLLAPSE * usual, usual - LEAST_DEVIATIONS * median_from(finder, running, usual));
    uint32_t first = finder->first, end = finder->end;
    while (first < end && threads_at(finder, running, first) < least)
        first++;
    while (end > first && threads_at(finder, running, end - 1) < least)
        end--;
    for (uint32_t slice = first; slice < end; slice++)
        finder->stands_out[slice] |= threads_at(finder, running, slice) < least;
}

static void consider_cause(const Finder *finder, Episode *episode, const Series *series)
{
    double threads = mean_threads(finder->times, series, episode->first, episode->end);
    double usual = median_from(finder, series, 0);
    if (threads - usual > episode->threads - episode->usual)
        *episode = (Episode){episode->first, episode->end, series, threads, usual};
}

/* Others fall idle behind a lock or a disk, so idleness is the cause only for want of those. */
static Episode episode_at(const Finder *finder, uint32_t first, uint32_t end)
{
    const ThreadTime *times = finder->times;
    const Series *running = &times->states[STATE_RUNNING];
    Episode episode = {first, end};
    for (guint i = 0; i < times->locks->len; i++)
        consider_cause(finder, &episode, &g_array_index(times->locks, Series, i));
    consider_cause(finder, &episode, &times->states[STATE_IO]);
    if (episode.threads - episode.usual >= LEAST_THREADS)
        return episode;
    return (Episode){first, end, running, mean_threads(times, running, first, end),
                     median_from(finder, running, 0)};
}

GArray *episodes_of(const ThreadTime *times)
{
    GArray *episodes = g_array_new(FALSE, FALSE, sizeof(Episode));
    if (!times->count)
        return episodes;
    g_autofree bool *stands_out = g_new0(bool, times->count + 1);
    Finder finder = {times, 0, times->count, .stands_out = stands_out};
    find_load(&finder);
    for (guint i = 0; i < times->locks->len; i++)
        mark_surges(&finder, &g_array_index(times->locks, Series, i));
    mark_surges(&finder, &times->states[STATE_IO]);
    mark_collapses(&finder);
    for (uint32_t first = 0, end; first < times->count; first = end + 1) {
        for (end = first; stands_out[end];)
            end++;
        if (slice_seconds(times, end) - slice_seconds(times, first) < SHORTEST_EPISODE - 1e-6)
            continue;
        Episode episode = episode_at(&finder, first, end);
        g_array_append_val(episodes, episode);
    }
    return episodes;
}

Group episode_part(const ThreadTime *times, const Episode *episode, const Group *group)
{
    Group part = {group->event, .portions = g_array_new(FALSE, FALSE, sizeof(Portion))};
    memcpy(part.values, group->values, sizeof part.values);
    for (guint i = 0; i < group->portions->len; i++) {
        const Portion *portion = group_portion(group, i);
        uint32_t slice = (portion->count->key.time - times->first) / times->interval;
        if (slice < episode->first || slice >= episode->end)
            continue;
        g_array_append_vals(part.portions, portion, 1);
        sum_add_share(&part.period, portion->count->amount.period, portion_share(portion));
    }
    return part;
}
