#include "holders/tracks.h"

#include "image/ranges.h"

/* No sample stands for more, whatever its period says. In nanoseconds. */
enum { LONGEST_SAMPLE = 1000000000 };

typedef struct {
    int64_t tid;
    int32_t pid;
    GArray *ticks;
    const ThreadSpells *spells;
} Sources;

typedef struct {
    const Profile *profile;
    Interner channels;
    double nanoseconds_a_period;
} Builder;

static Sources *sources_of(Interner *threads, int32_t tid)
{
    Sources *sources = interner_get(threads, &(int64_t){tid}, sizeof(int64_t));
    sources->ticks = sources->ticks ?: g_array_new(FALSE, FALSE, sizeof(Tick));
    return sources;
}

/* An event such as cycles is turned into time by the time on the CPU, or by its frequency. */
static double nanoseconds_a_period(const Profile *profile)
{
    const Event *clock = NULL;
    double samples = 0, period = 0;
    for (guint i = 0; i < profile->ticks->len; i++) {
        const Tick *tick = &g_array_index(profile->ticks, Tick, i);
        if (tick->kind != TICK_CLOCK)
            continue;
        clock = clock ?: profile_event(profile, profile_spell_key(profile, tick->key)->event);
        samples++;
        period += (double)tick->period;
    }
    if (!clock || clock->in_nanoseconds || !(period > 0))
        return 1;
    if (clock->frequency)
        return samples * 1e9 / (double)clock->frequency / period;
    EventId on_cpu;
    return profile_find_event(profile, ON_CPU_EVENT, &on_cpu)
               ? (double)profile_total(profile, on_cpu).period / period
               : 0;
}

static uint32_t channel_of(Builder *builder, const Tick *tick)
{
    return tick->channel ? 1 + interner_add(&builder->channels, &tick->channel, sizeof(uint64_t))
                         : 0;
}

static void add_tick(Builder *builder, const Tick *tick, GArray *moments)
{
    Moment moment = {tick->time, .key = tick->key, .cpu = tick->cpu, .kind = MOMENT_WAKE};
    if (tick->kind == TICK_CLOCK) {
        moment.kind = MOMENT_SAMPLE;
        moment.length =
            (uint64_t)MIN((double)tick->period * builder->nanoseconds_a_period, LONGEST_SAMPLE);
    } else {
        moment.channel = channel_of(builder, tick);
    }
    if (tick->kind == TICK_WAKE || moment.length)
        g_array_append_val(moments, moment);
}

/* A sleep has the key of the last sample that said that it would come, and so has its channel. */
static void add_spell(Builder *builder, const Spell *spell, const Tick *marker, GArray *moments)
{
    Moment moment = {spell->start,
                     spell->end - spell->start,
                     spell->key,
                     {marker && marker->key == spell->key ? channel_of(builder, marker) : 0},
                     .cpu = (int16_t)spell->cpu,
                     spell->kind == SPELL_ASLEEP ? MOMENT_ASLEEP : MOMENT_PREEMPTED,
                     !spell->at.stack};
    g_array_append_val(moments, moment);
}

static bool needs_neighbour(const Moment *moment)
{
    return moment->is_blind && moment->kind == MOMENT_PREEMPTED;
}

/* Those of a run of preemptions are the moments on either side of it, by time on the CPU. */
static void find_neighbours(const Track *track)
{
    Moment *moments = track->moments;
    for (uint32_t first = 0, end; first < track->count; first = end + 1) {
        for (end = first; end < track->count && needs_neighbour(&moments[end]);)
            end++;
        uint64_t whole = 0, so_far = 0;
        for (uint32_t at = MAX(first, 1); at <= end && at < track->count; at++)
            whole += moment_gap(&moments[at]);
        for (uint32_t at = first; at < end; at++) {
            so_far += at ? moment_gap(&moments[at]) : 0;
            if (first > 0 && (end == track->count || so_far <= whole / 2))
                moments[at].neighbour = (int32_t)(first - 1 - at);
            else
                moments[at].neighbour = end < track->count ? (int32_t)(end - at) : 0;
        }
    }
}

static Track track_of(Builder *builder, const Sources *sources)
{
    sort_by_address(sources->ticks);
    GArray *moments = g_array_sized_new(FALSE, FALSE, sizeof(Moment), sources->ticks->len);
    const Tick *tick = (const Tick *)(void *)sources->ticks->data, *marker = NULL;
    SpellIterator spells =
        sources->spells ? spells_of(builder->profile, sources->spells) : (SpellIterator){0};
    guint left = sources->ticks->len;
    for (Spell spell; spells_next(&spells, &spell);) {
        for (; left && tick->time <= spell.start; tick++, left--) {
            marker = tick->kind == TICK_SLEEP ? tick : marker;
            add_tick(builder, tick, moments);
        }
        if (spell.kind != SPELL_RUNNING)
            add_spell(builder, &spell, marker, moments);
    }
    for (; left; tick++, left--)
        add_tick(builder, tick, moments);
    Track track = {sources->tid, sources->pid, moments->len};
    track.moments = (Moment *)(void *)g_array_free(moments, FALSE);
    find_neighbours(&track);
    return track;
}

static void track_clear(void *track)
{
    g_free(((Track *)track)->moments);
}

GArray *tracks_new(const Profile *profile)
{
    g_auto(Interner) threads;
    interner_init(&threads, sizeof(int64_t), sizeof(Sources));
    for (guint i = 0; i < profile->spells->len; i++) {
        const ThreadSpells *spells = profile->spells->pdata[i];
        Sources *sources = sources_of(&threads, spells->tid);
        sources->pid = spells->pid;
        sources->spells = spells;
    }
    for (guint i = 0; i < profile->ticks->len; i++) {
        const Tick *tick = &g_array_index(profile->ticks, Tick, i);
        Sources *sources = sources_of(&threads, tick->tid);
        sources->pid = tick->pid;
        g_array_append_vals(sources->ticks, tick, 1);
    }
    Builder builder = {profile, .nanoseconds_a_period = nanoseconds_a_period(profile)};
    interner_init(&builder.channels, sizeof(uint64_t), sizeof(uint64_t));
    GArray *tracks = g_array_sized_new(FALSE, FALSE, sizeof(Track), threads.count);
    g_array_set_clear_func(tracks, track_clear);
    for (uint32_t i = 0; i < threads.count; i++) {
        Sources *sources = interner_item(&threads, i);
        Track track = track_of(&builder, sources);
        g_array_append_val(tracks, track);
        g_array_unref(sources->ticks);
    }
    interner_clear(&builder.channels);
    return tracks;
}
