#include "holders/holdings.h"

#include "base/parallel.h"
#include "image/ranges.h"

enum { MOST_OVERLAPS = 64 };

/* That a tenure has given a moment to something: a contest, its row, or a section. */
typedef struct {
    const void *taker;
    uint32_t earlier; /* the moment's claim before this one, or zero */
} Claim;

/* It works on one track at a time. */
typedef struct {
    Contests *contests;
    const Sightings *sightings;
    const Track *track;
    GArray *claims;   /* the first stands for none */
    uint32_t *latest; /* for each moment, its last claim */
} Finder;

static bool is_claimed(const Finder *finder, const Moment *moment, const void *taker)
{
    uint32_t at = finder->latest[moment - finder->track->moments];
    while (at && g_array_index(finder->claims, Claim, at).taker != taker)
        at = g_array_index(finder->claims, Claim, at).earlier;
    return at;
}

static void claim(Finder *finder, const Moment *moment, const void *taker)
{
    uint32_t *latest = &finder->latest[moment - finder->track->moments];
    g_array_append_vals(finder->claims, &(Claim){taker, *latest}, 1);
    *latest = finder->claims->len - 1;
}

/* The section of a moment's own stack that is of that row, or begins with that take; or NULL. */
static Section *own_section(const Sightings *sightings, const Moment *moment, const LockRow *row,
                            const FlowStep *take)
{
    const Sighting *sighting = sighting_of(sightings, moment);
    for (uint32_t i = 0; i < sighting->held_count; i++) {
        Section *section = sighting_held(sightings, sighting, i);
        if (section->row == row || section->take == take)
            return section;
    }
    return NULL;
}

static bool is_brief(const Finder *finder, const Track *track, const Moment *sample,
                     const Section *section)
{
    const Moment *last = track->moments + track->count - 1;
    return !(sample > track->moments &&
             own_section(finder->sightings, sample - 1, NULL, section->take)) &&
           !(sample < last && own_section(finder->sightings, sample + 1, NULL, section->take));
}

static void add_holding(const Finder *finder, Contest *contest, Holding holding)
{
    const Moment *moment = holding.moment;
    holding.kind = moment_is_spell(moment) ? HOLDING_SPELL : HOLDING_SAMPLE;
    holding.start = moment->start;
    if (holding.kind == HOLDING_SAMPLE) {
        holding.start -= MIN(moment->length / 2, moment->start);
        holding.is_brief = is_brief(finder, holding.track, moment, holding.section);
    }
    holding.end = saturating_add(holding.start, moment->length);
    g_array_append_val(contest->holdings, holding);
}

/* Whether a moment shows that its thread did not yet hold the lock that it later released. */
static bool is_before_tenure(const Finder *finder, const Tenure *tenure, const Moment *moment)
{
    const Contest *contest = tenure->contest;
    const Sighting *sighting = sighting_of(finder->sightings, moment);
    const Sighting *release = sighting_of(finder->sightings, tenure->release.moment);
    const Section *released = release->released;
    if (contest->holder)
        return false;
    /* The last reader to leave may have come late. */
    if (moment->is_blind)
        return (moment->kind == MOMENT_ASLEEP && released->mode == SECTION_SHARED) ||
               contest_awaited(finder->contests, moment) == contest;
    if (sighting->lock.row == contest->row &&
        (!contest->word || contest->word == sighting->lock.word))
        return sighting->is_acquiring;
    bool code_tells = release->is_bounded && sighting->root == release->root;
    bool is_releasing = sighting->lock.row && !sighting->is_acquiring;
    return (code_tells || released->mode == SECTION_SHARED) && !is_releasing &&
           !own_section(finder->sightings, moment, contest->row, released->take);
}

/* A thread is preempted at any point of its work, so any sample of that can stand for it. */
static uint32_t key_to_show(const Tenure *tenure, const Section *section, const Moment *moment)
{
    if (!moment->is_blind)
        return moment->key;
    const Moment *nearest = moment_seen(moment);
    if (nearest && nearest->start >= tenure->start && nearest < tenure->release.moment)
        return nearest->key;
    if (moment->kind == MOMENT_ASLEEP || !section->samples)
        return NO_STACK;
    uint32_t draw = interner_hash(&moment->start, sizeof moment->start);
    return g_array_index(section->samples, uint32_t, draw % section->samples->len);
}

static void add_in_tenure(Finder *finder, const Tenure *tenure, const Moment *moment)
{
    Section *released = sighting_of(finder->sightings, tenure->release.moment)->released;
    Section *own = own_section(finder->sightings, moment, tenure->contest->row, released->take);
    Section *section = own ?: released;
    if (moment->kind == MOMENT_WAKE)
        return;
    released->sampled += moment->kind == MOMENT_SAMPLE ? moment->length : 0;
    if (own)
        claim(finder, moment, own);
    add_holding(finder, tenure->contest,
                (Holding){.track = tenure->release.track,
                          moment,
                          section,
                          key_to_show(tenure, section, moment),
                          .evidence = own ? BY_STACK : BY_RELEASE});
}

/* The time on the CPU before a moment. Where the kernel is not sampled, some of it has no samples.
 */
static void add_unsampled(const Finder *finder, const Tenure *tenure, const Moment *moment)
{
    Section *released = sighting_of(finder->sightings, tenure->release.moment)->released;
    uint64_t start = MAX(moment->start - moment_gap(moment), tenure->start);
    if (finder->sightings->has_kernel || start >= moment->start)
        return;
    released->ran += moment->start - start;
    Holding holding = {start,    moment->start, tenure->release.track, moment,
                       released, NO_STACK,      HOLDING_UNSAMPLED,     BY_RELEASE};
    g_array_append_val(tenure->contest->holdings, holding);
}

/* A thread cannot take a lock while it is off the CPU, so a spell is held whole or not at all. */
static void add_tenure(Finder *finder, const Tenure *tenure)
{
    const Occasion *release = &tenure->release;
    if (!sighting_of(finder->sightings, release->moment)->released)
        return;
    for (const Moment *later = release->moment; later > release->track->moments; later--) {
        const Moment *moment = later - 1;
        if (is_claimed(finder, moment, tenure->contest))
            return;
        bool is_within = moment_end(moment) > tenure->start;
        bool is_held = is_within && !is_before_tenure(finder, tenure, moment);
        if (is_held || !is_within)
            add_unsampled(finder, tenure, later);
        if (!is_held)
            return;
        claim(finder, moment, tenure->contest);
        claim(finder, moment, tenure->contest->row);
        add_in_tenure(finder, tenure, moment);
    }
}

static void add_by_stack(Finder *finder, const Track *track, const Moment *moment)
{
    const Moment *seen = moment_seen(moment);
    const Contest *awaited = moment->is_blind ? contest_awaited(finder->contests, moment) : NULL;
    const Sighting *sighting = seen ? sighting_of(finder->sightings, seen) : NULL;
    for (uint32_t i = 0; sighting && moment->kind != MOMENT_WAKE && i < sighting->held_count; i++) {
        Section *section = sighting_held(finder->sightings, sighting, i);
        if ((!awaited || awaited->row != section->row) && !is_claimed(finder, moment, section) &&
            !is_claimed(finder, moment, section->row))
            add_holding(finder, contest_of(finder->contests, (LockId){section->row}, track),
                        (Holding){.track = track,
                                  moment,
                                  section,
                                  seen->key,
                                  .evidence = moment->is_blind || section->is_unsure ? BY_GUESS
                                                                                     : BY_STACK});
    }
}

static void note_samples(const Sightings *sightings, const Track *track)
{
    for (const Moment *moment = track->moments; moment < track->moments + track->count; moment++) {
        const Sighting *sighting = sighting_of(sightings, moment);
        for (uint32_t i = 0; moment->kind == MOMENT_SAMPLE && i < sighting->held_count; i++) {
            Section *section = sighting_held(sightings, sighting, i);
            section->samples = section->samples ?: g_array_new(FALSE, FALSE, sizeof moment->key);
            g_array_append_vals(section->samples, &moment->key, 1);
        }
    }
}

/* The tenures are in order of track, and those of this one start at `*next`. */
static void add_track(Contests *contests, const Track *track, guint *next)
{
    g_autoptr(GArray) claims = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(Claim)), 1);
    g_autofree uint32_t *latest = g_new0(uint32_t, track->count);
    Finder finder = {contests, contests->sightings, track, claims, latest};
    for (; *next < contests->tenures->len; ++*next) {
        const Tenure *tenure = &g_array_index(contests->tenures, Tenure, *next);
        if (tenure->release.track != track)
            break;
        add_tenure(&finder, tenure);
    }
    for (uint32_t at = 0; at < track->count; at++)
        add_by_stack(&finder, track, &track->moments[at]);
}

/* The times at which some thread is known to have had the lock. */
static GArray *sure_times(const Contest *contest)
{
    GArray *times = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < contest->holdings->len; i++) {
        const Holding *holding = &g_array_index(contest->holdings, Holding, i);
        if (holding->evidence != BY_GUESS && holding->kind != HOLDING_UNSAMPLED)
            g_array_append_vals(times, &holding->moment->start, 1);
    }
    for (guint i = 0; i < contest->releases->len; i++)
        g_array_append_vals(times, &g_array_index(contest->releases, Occasion, i).time, 1);
    sort_by_address(times);
    return times;
}

static bool is_doubtful(const Contest *contest, const Holding *holding)
{
    return holding->evidence == BY_GUESS && holding->kind == HOLDING_SPELL &&
           holding_is_sole(contest, holding);
}

/* A guess that a thread held the lock all through a spell is wrong if another had it meanwhile. */
static void drop_refuted(Contest *contest)
{
    guint kept = 0;
    while (kept < contest->holdings->len &&
           !is_doubtful(contest, &g_array_index(contest->holdings, Holding, kept)))
        kept++;
    g_autoptr(GArray) times = kept < contest->holdings->len ? sure_times(contest) : NULL;
    for (guint i = kept; i < contest->holdings->len; i++) {
        Holding holding = g_array_index(contest->holdings, Holding, i);
        if (!is_doubtful(contest, &holding) ||
            first_from_address(times, holding.start + 1) == first_from_address(times, holding.end))
            g_array_index(contest->holdings, Holding, kept++) = holding;
    }
    g_array_set_size(contest->holdings, kept);
}

static bool is_lonely(const Contest *contest)
{
    const Holding *all = (const Holding *)(void *)contest->holdings->data;
    for (guint i = 1; i < contest->holdings->len; i++)
        if (all[i].track != all[0].track)
            return false;
    return !contest->waits->len;
}

static void settle(size_t index, void *all)
{
    Contest *contest = ((GPtrArray *)all)->pdata[index];
    drop_refuted(contest);
    sort_by_address(contest->holdings);
    contest->is_lonely = is_lonely(contest);
}

void holdings_find(Contests *contests)
{
    const GArray *tracks = contests->tracks;
    for (guint i = 0; i < tracks->len; i++)
        note_samples(contests->sightings, &g_array_index(tracks, Track, i));
    for (guint i = 0, next = 0; i < tracks->len; i++)
        add_track(contests, &g_array_index(tracks, Track, i), &next);
    parallel_for(contests->all->len, contests->jobs, settle, contests->all);
}

/* One more than the index of another thread's holding that has most of a wait's time, or zero. */
static uint32_t main_holding(GArray *holdings, const Holding *waiting, guint *near)
{
    guint first = first_from_address_near(holdings, waiting->start, near);
    uint32_t found = 0;
    uint64_t most = 0;
    for (guint i = first - MIN(first, MOST_OVERLAPS / 4);
         i < MIN(holdings->len, first + MOST_OVERLAPS); i++) {
        const Holding *other = &g_array_index(holdings, Holding, i);
        if (other->start >= waiting->end)
            break;
        uint64_t start = MAX(other->start, waiting->start), end = MIN(other->end, waiting->end);
        if (other->track != waiting->track && other->kind != HOLDING_UNSAMPLED && end > start &&
            end - start > most) {
            most = end - start;
            found = i + 1;
        }
    }
    return found;
}

void holdings_link(const Contests *contests, Contest *contest)
{
    guint near[64] = {0}; /* where the last search ended, by the low bits of a contest's index */
    for (guint i = 0; i < contest->holdings->len; i++) {
        Holding *holding = &g_array_index(contest->holdings, Holding, i);
        const Contest *awaited = contest_awaited(contests, holding->moment);
        if (awaited)
            holding->awaited = main_holding(awaited->holdings, holding,
                                            &near[awaited->index % G_N_ELEMENTS(near)]);
    }
}
