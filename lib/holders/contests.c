#include "holders/contests.h"

#include "base/parallel.h"
#include "image/ranges.h"

enum {
    LONGEST_WAY_TO_SLEEP = 50000, /* nanoseconds; a wake-up may come that much before its sleep */
    LONGEST_INTERRUPTION = 100000000, /* nanoseconds between two sleeps of one wait */
    LONGEST_QUEUE = 64,               /* of waiters that each wake the next */
    LONGEST_TURN = 10000,             /* nanoseconds on the CPU between two yields */
};

/* A spell in which a thread waited for a lock. */
typedef struct Wait {
    Occasion at;
    LockId lock;
    Occasion waker; /* the first wake-up of the release; `track` is NULL if it is unknown */
    uint32_t before_release; /* how many of the Waits come before that, among its thread's too */
    bool is_bounded;
    bool is_parked;
} Wait;

/* A moment at a lock, before it is known which of the row's contests that is. */
typedef struct {
    Occasion at;
    LockId lock;
} Encounter;

typedef struct {
    Contests *contests;
    GArray *waits;     /* by thread, and in order of time */
    GArray *spins;     /* Encounter */
    GArray *releases;  /* likewise */
    GHashTable *words; /* of the locks that were waited for */
} Gathering;

static void contest_free(void *data)
{
    Contest *contest = data;
    g_array_unref(contest->waits);
    g_array_unref(contest->spins);
    g_array_unref(contest->releases);
    g_array_unref(contest->handovers);
    g_array_unref(contest->holdings);
    g_free(contest);
}

static Contest *find_contest(Contests *contests, Contest key)
{
    uint32_t id = interner_add(&contests->known, &key, offsetof(Contest, waits));
    if (id == contests->all->len) {
        key.waits = g_array_new(FALSE, FALSE, sizeof(Span));
        key.spins = g_array_new(FALSE, FALSE, sizeof(Occasion));
        key.releases = g_array_new(FALSE, FALSE, sizeof(Occasion));
        key.handovers = g_array_new(FALSE, FALSE, sizeof(Span));
        key.holdings = g_array_new(FALSE, FALSE, sizeof(Holding));
        key.index = id;
        key.is_pooled = !key.row->is_one_lock && !key.word && !key.holder;
        g_ptr_array_add(contests->all, g_memdup2(&key, sizeof key));
    }
    return contests->all->pdata[id];
}

static void note_awaited(Occasion waiting, const Contest *contest)
{
    waiting.track->moments[waiting.moment - waiting.track->moments].awaited = contest->index + 1;
}

/* Each process has its own copy of a static lock. */
Contest *contest_of(Contests *contests, LockId lock, const Track *track)
{
    const LockRow *row = lock.row;
    bool is_told_apart = !row->is_one_lock && g_hash_table_contains(contests->woken_rows, row);
    bool is_static = row->word && row->word->kind == MEMORY_STATIC;
    return find_contest(
        contests, (Contest){row, is_told_apart ? lock.word : NULL, is_static ? track->pid : 0});
}

/* A thread that yields looks preempted, but loses its CPU again and again after next to no time. */
static bool seems_to_yield(const Track *track, const Moment *moment)
{
    const Moment *last = track->moments + track->count - 1;
    return moment->is_blind && moment->kind == MOMENT_PREEMPTED &&
           ((moment > track->moments && moment[-1].is_blind && moment_gap(moment) < LONGEST_TURN) ||
            (moment < last && moment[1].is_blind && moment_gap(moment + 1) < LONGEST_TURN));
}

/* A thread that loses its CPU in a spin loop is still waiting. */
static const Sighting *sighting_of_wait(const Sightings *sightings, const Moment *spell)
{
    const Moment *seen = moment_seen(spell);
    const Sighting *sighting = seen ? sighting_of(sightings, seen) : NULL;
    if (!sighting || spell->kind == MOMENT_ASLEEP)
        return sighting && sighting->lock.row ? sighting : NULL;
    return sighting->is_waiting && !(spell->is_blind && sighting->is_in_call) ? sighting : NULL;
}

static void gather_waits(Gathering *gathering, const Track *track)
{
    Contests *contests = gathering->contests;
    const Sighting *yielding = NULL; /* the last sample of that */
    for (const Moment *moment = track->moments; moment < track->moments + track->count; moment++) {
        const Sighting *sighting = sighting_of(contests->sightings, moment);
        if (moment->kind == MOMENT_SAMPLE && sighting->is_waiting && sighting->has_backed_off)
            yielding = sighting;
        if (moment->kind == MOMENT_SAMPLE && sighting->is_acquiring)
            g_array_append_vals(gathering->spins,
                                &(Encounter){{moment->start, track, moment}, sighting->lock}, 1);
        if (!moment_is_spell(moment))
            continue;
        sighting = yielding && seems_to_yield(track, moment)
                       ? yielding
                       : sighting_of_wait(contests->sightings, moment);
        if (sighting)
            g_array_append_vals(gathering->waits,
                                &(Wait){{moment->start, track, moment},
                                        sighting->lock,
                                        .is_bounded = sighting->is_bounded,
                                        .is_parked = sighting->is_parked},
                                1);
    }
}

typedef struct {
    uint64_t end;
    Wait *wait;
} Ending;

/* The Waits that one address can end. */
typedef struct {
    GArray *endings; /* by time; or NULL */
    guint near;
} Channel;

static void channel_clear(void *channel)
{
    g_clear_pointer(&((Channel *)channel)->endings, g_array_unref);
}

static GArray *index_channels(GArray *waits)
{
    GArray *channels = g_array_new(FALSE, TRUE, sizeof(Channel));
    g_array_set_clear_func(channels, channel_clear);
    for (guint i = 0; i < waits->len; i++) {
        Wait *wait = &g_array_index(waits, Wait, i);
        const Moment *moment = wait->at.moment;
        if (!moment->channel || !wait->is_parked || moment->kind != MOMENT_ASLEEP)
            continue;
        if (moment->channel >= channels->len)
            g_array_set_size(channels, moment->channel + 1);
        Channel *channel = &g_array_index(channels, Channel, moment->channel);
        channel->endings = channel->endings ?: g_array_new(FALSE, FALSE, sizeof(Ending));
        g_array_append_vals(channel->endings, &(Ending){moment_end(moment), wait}, 1);
    }
    for (guint i = 0; i < channels->len; i++)
        if (g_array_index(channels, Channel, i).endings)
            sort_by_address(g_array_index(channels, Channel, i).endings);
    return channels;
}

static Wait *wait_ended_by(GArray *channels, const Moment *wake)
{
    Channel *channel =
        wake->channel < channels->len ? &g_array_index(channels, Channel, wake->channel) : NULL;
    if (!channel || !channel->endings)
        return NULL;
    guint next = first_from_address_near(channel->endings, wake->start, &channel->near);
    Wait *wait =
        next < channel->endings->len ? g_array_index(channel->endings, Ending, next).wait : NULL;
    return wait && !wait->waker.track && wait->at.time <= wake->start + LONGEST_WAY_TO_SLEEP ? wait
                                                                                             : NULL;
}

static bool is_wordless(const Wait *wait)
{
    return wait->is_parked && !wait->lock.word && !wait->lock.row->is_one_lock;
}

static bool goes_by_holder(const Wait *wait)
{
    return wait->waker.track && is_wordless(wait);
}

/* The lock that a wake-up releases, if it is a release of its own; else `row` is NULL. */
static LockId released_by(const Sightings *sightings, const Moment *wake, const Wait *ended)
{
    if (ended)
        return ended->waker.moment == wake && !goes_by_holder(ended) ? ended->lock : (LockId){0};
    const Sighting *sighting = sighting_of(sightings, wake);
    LockId lock = sighting->lock;
    return lock.row && !sighting->is_parked && (lock.word || lock.row->is_one_lock) ? lock
                                                                                    : (LockId){0};
}

/* How many of the Waits come before a moment, given that `count` do. */
static uint32_t waits_before(const GArray *waits, Occasion at, uint32_t count)
{
    for (; count < waits->len; count++) {
        const Occasion *wait = &g_array_index(waits, Wait, count).at;
        if (wait->track > at.track || (wait->track == at.track && wait->moment > at.moment))
            break;
    }
    return count;
}

/* One release may wake many, one after another, and be preempted by them on the way. */
static void pair_wakes(Gathering *gathering, GArray *channels, const Track *track, uint32_t *passed)
{
    Occasion first = {0};
    const LockRow *row = NULL;
    for (const Moment *moment = track->moments; moment < track->moments + track->count; moment++) {
        first.moment = moment->kind == MOMENT_ASLEEP ? NULL : first.moment;
        if (moment->kind != MOMENT_WAKE)
            continue;
        Occasion now = {moment->start, track, moment};
        Wait *wait = wait_ended_by(channels, moment);
        if (wait) {
            if (!first.moment || first.moment->key != moment->key || row != wait->lock.row ||
                wait->at.time > first.time + LONGEST_WAY_TO_SLEEP)
                first = now;
            row = wait->lock.row;
            wait->waker = first;
            wait->before_release = *passed = waits_before(gathering->waits, first, *passed);
        }
        Encounter release = {now, released_by(gathering->contests->sightings, moment, wait)};
        if (release.lock.row)
            g_array_append_val(gathering->releases, release);
    }
}

/* A waiter may wake by itself, as to look for deadlocks, and then sleep on for the same holder. */
static void join_interrupted(GArray *waits)
{
    const Wait *resumed = NULL;
    for (guint i = waits->len; i-- > 0;) {
        Wait *wait = &g_array_index(waits, Wait, i);
        if (!wait->waker.track && resumed && resumed->at.track == wait->at.track &&
            resumed->at.moment->key == wait->at.moment->key &&
            resumed->at.time - moment_end(wait->at.moment) < LONGEST_INTERRUPTION) {
            wait->waker = resumed->waker;
            wait->before_release = resumed->before_release;
        }
        resumed = goes_by_holder(wait) ? wait : resumed;
    }
}

static void add_encounters(Gathering *gathering)
{
    Contests *contests = gathering->contests;
    for (guint i = 0; i < gathering->releases->len; i++)
        g_hash_table_add(contests->woken_rows,
                         (void *)g_array_index(gathering->releases, Encounter, i).lock.row);
    for (guint i = 0; i < gathering->releases->len; i++) {
        const Encounter *release = &g_array_index(gathering->releases, Encounter, i);
        g_array_append_val(contest_of(contests, release->lock, release->at.track)->releases,
                           release->at);
    }
    for (guint i = 0; i < gathering->spins->len; i++) {
        const Encounter *spin = &g_array_index(gathering->spins, Encounter, i);
        Contest *contest = contest_of(contests, spin->lock, spin->at.track);
        g_array_append_val(contest->spins, spin->at);
        if (sighting_of(contests->sightings, spin->at.moment)->is_waiting)
            note_awaited(spin->at, contest);
    }
}

static void add_span(GArray *spans, uint64_t start, uint64_t end)
{
    if (start < end)
        g_array_append_vals(spans, &(Span){start, end}, 1);
}

/*
 * The last of the first `*count` Waits that is of the releasing thread, for a lock of the same row,
 * and ends after `since`. The count becomes that of those before it.
 */
static const Wait *wait_before(const Gathering *gathering, const Wait *ended, uint32_t *count,
                               uint64_t since)
{
    while (*count > 0) {
        const Wait *wait = &g_array_index(gathering->waits, Wait, --*count);
        if (wait->at.track != ended->waker.track || moment_end(wait->at.moment) <= since)
            break;
        if (is_wordless(wait) && wait->lock.row == ended->lock.row)
            return wait;
    }
    return NULL;
}

/*
 * A lock without an address is known by who released it. While that thread was itself waiting, the
 * time is passed on to its own waker, or the last of a queue would be charged for all before it.
 */
static void add_by_holder(Gathering *gathering, const Wait *wait, Span span, unsigned depth)
{
    Contests *contests = gathering->contests;
    if (span.start >= span.end)
        return;
    if (!goes_by_holder(wait) || depth == LONGEST_QUEUE) {
        add_span(contest_of(contests, wait->lock, wait->at.track)->waits, span.start, span.end);
        return;
    }
    Occasion release = wait->waker;
    Contest *contest =
        find_contest(contests, (Contest){wait->lock.row, .holder = (int32_t)release.track->tid});
    if (depth == 0)
        note_awaited(wait->at, contest);
    uint64_t released = CLAMP(release.time, span.start, span.end);
    add_span(contest->waits, released, span.end);
    add_span(contest->handovers, released, span.end);
    uint32_t earlier = wait->before_release;
    for (uint64_t end = released; end > span.start;) {
        const Wait *own = wait_before(gathering, wait, &earlier, span.start);
        uint64_t start = own ? MIN(moment_end(own->at.moment), end) : span.start;
        add_span(contest->waits, start, end);
        if (start < end)
            g_array_append_vals(contests->tenures, &(Tenure){start, wait->waker, contest}, 1);
        end = own ? CLAMP(own->at.time, span.start, start) : span.start;
        if (own)
            add_by_holder(gathering, own, (Span){end, start}, depth + 1);
    }
}

static void add_wait(Gathering *gathering, const Wait *wait)
{
    Span span = {wait->at.time, moment_end(wait->at.moment)};
    if (goes_by_holder(wait)) {
        add_by_holder(gathering, wait, span, 0);
        return;
    }
    Contest *contest = contest_of(gathering->contests, wait->lock, wait->at.track);
    g_array_append_val(contest->waits, span);
    if (wait->lock.word && g_hash_table_add(gathering->words, (void *)wait->lock.word))
        contest->locks++;
    contest->unbounded += wait->is_bounded ? 0 : span.end - span.start;
    note_awaited(wait->at, contest);
}

static void put_in_order(size_t index, void *all)
{
    Contest *contest = ((GPtrArray *)all)->pdata[index];
    sort_by_address(contest->waits);
    sort_by_address(contest->spins);
    sort_by_address(contest->releases);
}

void contests_init(Contests *contests, const Sightings *sightings, const GArray *tracks,
                   unsigned jobs)
{
    *contests = (Contests){sightings,
                           tracks,
                           .all = g_ptr_array_new_with_free_func(contest_free),
                           .woken_rows = g_hash_table_new(NULL, NULL),
                           .tenures = g_array_new(FALSE, FALSE, sizeof(Tenure)),
                           jobs};
    interner_init(&contests->known, offsetof(Contest, waits), offsetof(Contest, waits));
    g_autoptr(GArray) waits = g_array_sized_new(FALSE, FALSE, sizeof(Wait), sightings->lock_spells);
    g_autoptr(GArray) spins = g_array_new(FALSE, FALSE, sizeof(Encounter));
    g_autoptr(GArray) releases =
        g_array_sized_new(FALSE, FALSE, sizeof(Encounter), sightings->lock_spells);
    g_autoptr(GHashTable) words = g_hash_table_new(NULL, NULL);
    Gathering gathering = {contests, waits, spins, releases, words};
    for (guint i = 0; i < tracks->len; i++)
        gather_waits(&gathering, &g_array_index(tracks, Track, i));
    g_autoptr(GArray) channels = index_channels(waits);
    for (guint i = 0, passed = 0; i < tracks->len; i++)
        pair_wakes(&gathering, channels, &g_array_index(tracks, Track, i), &passed);
    join_interrupted(waits);
    add_encounters(&gathering);
    for (guint i = 0; i < waits->len; i++)
        add_wait(&gathering, &g_array_index(waits, Wait, i));
    parallel_for(contests->all->len, jobs, put_in_order, contests->all);
}

void contests_clear(Contests *contests)
{
    g_array_unref(contests->tenures);
    g_hash_table_unref(contests->woken_rows);
    g_ptr_array_unref(contests->all);
    interner_clear(&contests->known);
}

/* False if nothing is left. */
static bool cut_span(uint64_t *start, uint64_t *end, TimeSpan window)
{
    *start = MAX(*start, window.first);
    *end = MAX(MIN(*end, window.last), *start);
    return *start < *end;
}

void contest_cut(Contest *contest, TimeSpan window)
{
    for (guint i = 0; i < contest->waits->len; i++) {
        Span *wait = &g_array_index(contest->waits, Span, i);
        cut_span(&wait->start, &wait->end, window);
    }
    guint kept = 0;
    for (guint i = 0; i < contest->spins->len; i++)
        if (time_span_holds(window, g_array_index(contest->spins, Occasion, i).time))
            g_array_index(contest->spins, Occasion, kept++) =
                g_array_index(contest->spins, Occasion, i);
    g_array_set_size(contest->spins, kept);
    kept = 0;
    for (guint i = 0; i < contest->holdings->len; i++) {
        Holding holding = g_array_index(contest->holdings, Holding, i);
        if (holding.kind == HOLDING_SAMPLE ? time_span_holds(window, holding.moment->start)
                                           : cut_span(&holding.start, &holding.end, window))
            g_array_index(contest->holdings, Holding, kept++) = holding;
    }
    g_array_set_size(contest->holdings, kept);
    sort_by_address(contest->holdings);
}
