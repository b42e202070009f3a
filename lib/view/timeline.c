/* The timeline of the HTML page: what the threads did in each slice of the recording. */
#include "analysis/episodes.h"
#include "profile/slices.h"
#include "view/breakdowns.h"
#include "view/phrases.h"

/* The page's size grows with the samples times the slices, so many samples get fewer slices. */
enum { MANY_COUNTS = 1000000 };

static const char *state_label(const ThreadTime *times, ThreadState state)
{
    return state == STATE_LOCKS && !times->has_waits ? "spinning" : thread_state_label(state);
}

Query query_of_threads(const Query *query)
{
    const Filters *all = &query->filters;
    Query threads = *query;
    threads.filters = (Filters){.without_switches = all->without_switches,
                                .comms = all->comms,
                                .pids = all->pids,
                                .tids = all->tids,
                                .cpus = all->cpus};
    return threads;
}

/* Its slices start at multiples of their length, as those of the key `time` do. */
static PageTimeline *timeline_of(const ThreadTime *times, const Profile *profile,
                                 const Query *query)
{
    if (times->count < 2)
        return page_timeline_new(0, 0, 1);
    bool is_large = profile->counts.count > MANY_COUNTS && !query->interval;
    uint32_t interval = shown_interval(&profile->origin, is_large ? 0 : query->interval ?: 1);
    uint32_t last = times->first + (times->count - 1) * times->interval;
    while ((last - times->first) / interval > SLICES_KEPT)
        interval *= 2;
    uint32_t first = times->first - times->first % interval;
    PageTimeline *timeline = page_timeline_new(first, interval, (last - first) / interval + 1);
    timeline->start = times->start;
    timeline->end = times->end;
    return timeline;
}

static void add_series(Breakdown *threads, const PageTimeline *timeline, const ThreadTime *times,
                       const Series *series)
{
    SliceSum *sums = breakdown_add_row(threads, timeline);
    if (timeline->count == 1)
        sums[0].period = round(series->total * 1e9);
    for (uint32_t slice = 0; timeline->count > 1 && slice < times->count; slice++)
        sums[page_timeline_slice(timeline, times->first + slice * times->interval)].period +=
            round(series->slices[slice] * 1e9);
}

/* A row for each state and for each lock. Their periods are nanoseconds. */
static void add_threads(PageTimeline *timeline, const ThreadTime *times)
{
    Breakdown *threads = page_timeline_add_breakdown(timeline, "threads");
    table_add_columns(threads->table, (const Column[]){{"state"}, {"lock"}}, 2);
    for (ThreadState state = 0; state < STATE_COUNT; state++) {
        if (!(times->states[state].total > 0))
            continue;
        add_series(threads, timeline, times, &times->states[state]);
        table_set_text(threads->table, "state", state_label(times, state));
    }
    for (guint i = 0; i < times->locks->len; i++) {
        const Series *series = &g_array_index(times->locks, Series, i);
        add_series(threads, timeline, times, series);
        table_set_text(threads->table, "lock", series->lock);
    }
}

static void add_episodes(Result *result, const ThreadTime *times)
{
    static const Column columns[] = {
        {"start", .type = COLUMN_REAL}, {"end", .type = COLUMN_REAL}, {"cause"}};
    g_autoptr(GArray) episodes = episodes_of(times);
    Table *table = result_add_table(result, "episodes", FOR_MACHINES);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < episodes->len; i++) {
        const Episode *episode = &g_array_index(episodes, Episode, i);
        table_add_row(table);
        table_set_real(table, "start", slice_seconds(times, episode->first));
        table_set_real(table, "end", slice_seconds(times, episode->end));
        table_set_text(table, "cause",
                       episode->cause->lock ?: state_label(times, episode->cause - times->states));
    }
}

bool page_timeline_add(Result *result, Analysis *analysis, const View *view, GError **error)
{
    Query query = query_of_threads(&view->query);
    g_autoptr(Groups) locks = groups_by(analysis, &query, (const char *[]){"lock", NULL}, error);
    if (!locks)
        return false;
    g_auto(LockCosts) costs = lock_costs(analysis, locks);
    g_auto(ThreadTime) times = {0};
    if (!thread_time_init(&times, analysis, &query, &costs, error))
        return false;
    result->timeline = timeline_of(&times, analysis->profile, &query);
    add_threads(result->timeline, &times);
    add_episodes(result, &times);
    return true;
}
