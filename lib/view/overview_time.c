/* The overview's account of where the threads' time went, and when. */
#include "analysis/episodes.h"
#include "base/text.h"
#include "profile/slices.h"
#include "view/details.h"
#include "view/overview.h"
#include "view/phrases.h"

enum { SHORTEST_STRIP = 8, MOST_EPISODES = 8 };

static const double LEAST_PERCENT = 0.5; /* of the threads' time, for a state to be shown */

static const double LEAST_HEIGHT = 0.5; /* of a strip in threads, so that next to nothing is flat */

static const struct {
    const char *name;   /* for machines */
    const char *phrase; /* after "threads" */
    bool has_strip;
} states[STATE_COUNT] = {
    [STATE_RUNNING] = {"running", "ran", true},
    [STATE_LOCKS] = {"locks", "waited for locks", true},
    [STATE_IO] = {"io", "waited for I/O", true},
    [STATE_PREEMPTED] = {"preempted", "waited for a CPU"},
    [STATE_IDLE] = {"idle", "were idle"},
    [STATE_OTHER] = {"other", "slept for other reasons"},
};

static double percent_in(const ThreadTime *times, ThreadState state)
{
    double whole = 0;
    for (ThreadState each = 0; each < STATE_COUNT; each++)
        whole += fmax(times->states[each].total, 0);
    return percent_of(fmax(times->states[state].total, 0), whole);
}

static bool is_shown(const ThreadTime *times, ThreadState state)
{
    return state == STATE_RUNNING || percent_in(times, state) >= LEAST_PERCENT;
}

static void set_title(Table *table, const ThreadTime *times)
{
    g_autoptr(GString) text = g_string_new(NULL);
    ThreadState last = STATE_COUNT - 1;
    while (!is_shown(times, last))
        last--;
    for (ThreadState state = 0; state <= last; state++)
        if (is_shown(times, state))
            g_string_append_printf(text, "%s%s %.0f%%%s",
                                   !state          ? ""
                                   : state == last ? " and "
                                                   : ", ",
                                   states[state].phrase, percent_in(times, state),
                                   state ? "" : " of the time");
    table_set_title(table, "Threads %s", times->has_waits ? text->str : "over time");
}

static void add_strip(Table *table, const ThreadTime *times, ThreadState state, uint32_t step)
{
    static const char *const marks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const Series *series = &times->states[state];
    /* A last mark for less than half its time would look like a fall. */
    double rest = times->end - slice_seconds(times, (times->count - 1) / step * step), peak = 0;
    uint32_t count =
        rest < step * times->interval / 2e3 ? (times->count - 1) / step * step : times->count;
    for (uint32_t at = 0; at < count; at += step)
        peak = fmax(peak, mean_threads(times, series, at, MIN(at + step, times->count)));
    g_autoptr(GString) strip = g_string_new(NULL);
    for (uint32_t at = 0; at < count; at += step) {
        double threads = mean_threads(times, series, at, MIN(at + step, times->count));
        g_string_append(
            strip, marks[lround(threads / fmax(peak, LEAST_HEIGHT) * (G_N_ELEMENTS(marks) - 1))]);
    }
    table_add_row(table);
    table_set_text(table, "state", thread_state_label(state));
    table_set_text(table, "strip", strip->str);
    table_set_real(table, "peak", peak);
    topic_set_fact(table_topic(table), "state", states[state].name);
}

static bool has_strips(const ThreadTime *times)
{
    return times->count >= SHORTEST_STRIP && times->states[STATE_RUNNING].total > 0;
}

static void add_strips(Table *table, const Overview *overview, const ThreadTime *times)
{
    g_autofree char *axis = g_strdup_printf("%s to %s s", text_decimal(times->start, 1).text,
                                            text_decimal(times->end, 1).text);
    table_add_columns(
        table,
        (const Column[]){{"state", "threads"}, {"strip", axis}, {"peak", .type = COLUMN_REAL}}, 3);
    for (ThreadState state = 0; has_strips(times) && state < STATE_COUNT; state++)
        if (states[state].has_strip && is_shown(times, state))
            add_strip(table, times, state,
                      shown_interval(&overview->analysis->profile->origin, 0) / times->interval);
}

/* Who waited most in an episode, or NULL. To be freed. */
static char *main_waiter(const Overview *overview, const ThreadTime *times, const Episode *episode)
{
    for (guint i = 0; i < overview->costs.locks->len; i++) {
        const LockCost *cost = &g_array_index(overview->costs.locks, LockCost, i);
        if (cost->label != episode->cause->lock)
            continue;
        g_auto(Group) part = episode_part(times, episode, cost->asleep ?: cost->running);
        g_autoptr(Shares) callers = lock_callers(overview->analysis, &part);
        g_autoptr(GArray) list = shares_list(callers);
        return list->len ? g_strdup(g_array_index(list, Share, 0).name) : NULL;
    }
    return NULL;
}

/* The part of `holders` that blocked most in an episode. Without portions if there is none. */
static Group main_holder(const Overview *overview, const ThreadTime *times, const Episode *episode)
{
    Group most = {0};
    for (guint i = 0; overview->holders && i < overview->holders->groups->len; i++) {
        const Group *group = groups_at(overview->holders, i);
        if (!holders_is_blocking(overview, group, episode->cause->lock))
            continue;
        Group part = episode_part(times, episode, group);
        bool is_more = sum_value(part.period) > sum_value(most.period);
        group_clear(is_more ? &most : &part);
        most = is_more ? part : most;
    }
    return most;
}

static const char *state_of(const ThreadTime *times, const Episode *episode)
{
    return states[episode->cause->lock ? STATE_LOCKS : episode->cause - times->states].name;
}

static void add_episode_note(Table *table, const Overview *overview, const ThreadTime *times,
                             const Episode *episode)
{
    const char *lock = episode->cause->lock;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%gs to %gs: %s threads %s%s, where %s usually do",
                    slice_seconds(times, episode->first),
                    round(slice_seconds(times, episode->end) * 1e3) / 1e3,
                    text_decimal(episode->threads, 1).text,
                    lock ? "waited for " : states[episode->cause - times->states].phrase,
                    lock ?: "", text_decimal(episode->usual, 1).text);
    g_autofree char *waiter = main_waiter(overview, times, episode);
    g_auto(Group) holder = main_holder(overview, times, episode);
    g_autofree char *phrase = holder.portions ? holders_phrase(overview, &holder) : NULL;
    Topic *topic = table_add_note(table, "%s%s%s%s%s.", text->str, waiter ? "; from " : "",
                                  waiter ?: "", phrase ? "; " : "", phrase ?: "");
    details_set_time(topic, slice_seconds(times, episode->first),
                     slice_seconds(times, episode->end));
}

static void add_for_people(Result *result, const Overview *overview, const ThreadTime *times,
                           const GArray *episodes)
{
    if (!times->has_waits && !has_strips(times))
        return;
    Table *table = result_add_table(result, "activity", FOR_PEOPLE);
    set_title(table, times);
    add_strips(table, overview, times);
    for (guint i = 0; i < MIN(episodes->len, view_row_limit(overview->view, MOST_EPISODES)); i++)
        add_episode_note(table, overview, times, &g_array_index(episodes, Episode, i));
    if (episodes->len > view_row_limit(overview->view, MOST_EPISODES))
        table_add_note(table, "There are %u such episodes; --limit 0 shows all.", episodes->len);
}

static void add_states(Result *result, const ThreadTime *times)
{
    static const Column columns[] = {
        {"state"}, {"seconds", .type = COLUMN_REAL}, {"percent", .type = COLUMN_PERCENT}};
    Table *table = result_add_table(result, "thread_time", FOR_MACHINES);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (ThreadState state = 0; state < STATE_COUNT; state++) {
        table_add_row(table);
        table_set_text(table, "state", states[state].name);
        table_set_real(table, "seconds", fmax(times->states[state].total, 0));
        table_set_real(table, "percent", percent_in(times, state));
    }
}

static void add_episodes(Result *result, const Overview *overview, const ThreadTime *times,
                         const GArray *episodes)
{
    static const Column columns[] = {
        {"start", .type = COLUMN_REAL},   {"end", .type = COLUMN_REAL},   {"state"},  {"lock"},
        {"threads", .type = COLUMN_REAL}, {"usual", .type = COLUMN_REAL}, {"caller"}, {"holder"},
    };
    Table *table = result_add_table(result, "episodes", FOR_MACHINES);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < episodes->len; i++) {
        const Episode *episode = &g_array_index(episodes, Episode, i);
        g_autofree char *waiter = main_waiter(overview, times, episode);
        g_auto(Group) holder = main_holder(overview, times, episode);
        table_add_row(table);
        table_set_real(table, "start", slice_seconds(times, episode->first));
        table_set_real(table, "end", slice_seconds(times, episode->end));
        table_set_text(table, "state", state_of(times, episode));
        table_set_text(table, "lock", episode->cause->lock);
        table_set_real(table, "threads", episode->threads);
        table_set_real(table, "usual", episode->usual);
        table_set_text(table, "caller", waiter);
        table_set_text(table, "holder", holder.values[1]);
    }
}

bool overview_add_time(Result *result, const Overview *overview, GError **error)
{
    const Profile *profile = overview->analysis->profile;
    if (!overview->is_whole || !(profile->origin.interval || profile_has_waits(profile)))
        return true;
    g_auto(ThreadTime) times = {0};
    if (!thread_time_init(&times, overview->analysis, &overview->view->query, &overview->costs,
                          error))
        return false;
    g_autoptr(GArray) episodes = episodes_of(&times);
    if (view_is_for_people(overview->view)) {
        add_for_people(result, overview, &times, episodes);
        return true;
    }
    if (times.has_waits)
        add_states(result, &times);
    if (episodes->len)
        add_episodes(result, overview, &times, episodes);
    return true;
}
