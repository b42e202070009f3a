#include "holders/tracks.h"

#include "base/parallel.h"

/* No sample stands for more, whatever its period says. In nanoseconds. */
enum { LONGEST_SAMPLE = 1000000000 };

enum { FIRST_ROOM = 16 }; /* for a track's moments */

/* An event such as cycles is turned into time by the time on the CPU, or by its frequency. */
static double nanoseconds_a_period(const Profile *profile, EventId id, double samples,
                                   double period)
{
    const Event *clock = period > 0 ? profile_event(profile, id) : NULL;
    if (!clock || clock->in_nanoseconds)
        return 1;
    if (clock->frequency)
        return samples * 1e9 / (double)clock->frequency / period;
    EventId on_cpu;
    return profile_find_event(profile, ON_CPU_EVENT, &on_cpu)
               ? (double)profile_total(profile, on_cpu).period / period
               : 0;
}

static bool is_blind(const Profile *profile, const StoredMoment *moment)
{
    return moment->kind >= MOMENT_ASLEEP && !profile_moment_key(profile, moment->key)->stack;
}

void moment_survey_init(MomentSurvey *survey, const Profile *profile)
{
    *survey = (MomentSurvey){profile, g_new0(KeyUse, profile->moment_keys.count)};
    interner_init(&survey->channels, sizeof(uint64_t), sizeof(uint64_t));
    interner_add(&survey->channels, &(uint64_t){0}, sizeof(uint64_t));
    double samples = 0, period = 0;
    uint32_t first_sample = 0;
    for (guint i = 0; i < profile->moments->len; i++) {
        MomentIterator moments = moments_of(profile->moments->pdata[i]);
        for (const StoredMoment *moment; (moment = moments_next(&moments));) {
            if (is_blind(profile, moment))
                survey->has_blind_sleeps |= moment->kind == MOMENT_ASLEEP;
            else
                survey->uses[moment->key] =
                    (KeyUse){survey->uses[moment->key].count + 1, moment->kind};
            if (moment->channel)
                interner_add(&survey->channels, &moment->channel, sizeof(uint64_t));
            if (moment->kind != MOMENT_SAMPLE)
                continue;
            first_sample = samples++ ? first_sample : moment->key;
            period += (double)moment->length;
        }
    }
    survey->nanoseconds_a_period = nanoseconds_a_period(
        profile, profile_moment_key(profile, first_sample)->event, samples, period);
}

void moment_survey_clear(MomentSurvey *survey)
{
    interner_clear(&survey->channels);
    g_free(survey->uses);
}

typedef struct {
    const MomentSurvey *survey;
    const bool *has_lock;
    bool has_any_lock;
    bool has_wakes;
    Track *tracks;
} Builder;

static Moment moment_of(const MomentSurvey *survey, const StoredMoment *stored)
{
    Moment moment = {stored->start, stored->length,
                     stored->key,   .cpu = (int16_t)stored->cpu,
                     stored->kind,  is_blind(survey->profile, stored)};
    if (stored->channel)
        moment.channel = interner_find(&survey->channels, &stored->channel, sizeof(uint64_t));
    if (stored->kind == MOMENT_SAMPLE)
        moment.length =
            (uint64_t)MIN((double)stored->length * survey->nanoseconds_a_period, LONGEST_SAMPLE);
    return moment;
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

/* A release can show that a lock was held at any moment, and a neighbour that it was preempted. */
static bool may_matter(const Builder *builder, const Moment *moment)
{
    return builder->has_wakes || builder->has_lock[moment->key] ||
           (needs_neighbour(moment) && builder->has_any_lock);
}

/* Of a series of moments that cannot matter, only the first and the last are kept. */
static void build_track(size_t index, void *data)
{
    const Builder *builder = data;
    const ThreadMoments *thread = builder->survey->profile->moments->pdata[index];
    uint32_t room = MAX(builder->has_wakes ? thread->count : 0, FIRST_ROOM), count = 0, series = 0;
    Moment *moments = g_new(Moment, room);
    MomentIterator all = moments_of(thread);
    for (const StoredMoment *stored; (stored = moments_next(&all));) {
        Moment moment = moment_of(builder->survey, stored);
        if (moment.kind == MOMENT_SAMPLE && !moment.length)
            continue;
        series = may_matter(builder, &moment) ? 0 : MIN(series + 1, 3);
        count -= series == 3;
        if (count == room)
            moments = g_renew(Moment, moments, room = MIN(2 * (uint64_t)room, thread->count));
        moments[count++] = moment;
    }
    builder->tracks[index] =
        (Track){thread->tid, thread->pid, count, moments, g_array_ref(thread->namings)};
    find_neighbours(&builder->tracks[index]);
}

static void track_clear(void *track)
{
    g_free(((Track *)track)->moments);
    g_array_unref(((Track *)track)->namings);
}

GArray *tracks_new(const MomentSurvey *survey, const bool *has_lock, unsigned jobs)
{
    const Profile *profile = survey->profile;
    GArray *tracks = g_array_new(FALSE, FALSE, sizeof(Track));
    g_array_set_clear_func(g_array_set_size(tracks, profile->moments->len), track_clear);
    Builder builder = {survey, has_lock, .tracks = (Track *)(void *)tracks->data};
    for (uint32_t key = 0; key < profile->moment_keys.count; key++) {
        builder.has_any_lock |= has_lock[key];
        builder.has_wakes |= survey->uses[key].kind == MOMENT_WAKE;
    }
    parallel_for(tracks->len, jobs, build_track, &builder);
    return tracks;
}
