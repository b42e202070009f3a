#include "holders/contests.h"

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
    bool is_bounded;
    bool is_parked;
} Wait;

typedef struct {
    Contests *contests;
    GArray *waits;       /* by thread, and in order of time */
    GHashTable *by_wake; /* the Wait that each Moment ended */
    GHashTable *by_spell;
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
        if (!moment_is_spell(moment))
            continue;
        contests->has_blind_sleeps |= moment->is_blind && moment->kind == MOMENT_ASLEEP;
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

/* The Waits of each channel, by their ends. */
typedef struct {
    uint64_t end;
    Wait *wait;
} Ending;

static GHashTable *index_channels(GArray *waits)
{
    GHashTable *channels = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < waits->len; i++) {
        Wait *wait = &g_array_index(waits, Wait, i);
        void *channel = GUINT_TO_POINTER(wait->at.moment->channel);
        if (!channel || !wait->is_parked || wait->at.moment->kind != MOMENT_ASLEEP)
            continue;
        GArray *endings = g_hash_table_lookup(channels, channel);
        if (!endings)
            g_hash_table_insert(channels, channel,
                                endings = g_array_new(FALSE, FALSE, sizeof(Ending)));
        g_array_append_vals(endings, &(Ending){moment_end(wait->at.moment), wait}, 1);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, channels);
    for (void *endings; g_hash_table_iter_next(&iterator, NULL, &endings);)
        sort_by_address(endings);
    return channels;
}

static Wait *wait_ended_by(GHashTable *channels, const Moment *wake)
{
    GArray *endings = g_hash_table_lookup(channels, GUINT_TO_POINTER(wake->channel));
    guint next = endings ? first_from_address(endings, wake->start) : 0;
    Wait *wait = endings && next < endings->len ? g_array_index(endings, Ending, next).wait : NULL;
    return wait && !wait->waker.track && wait->at.time <= wake->start + LONGEST_WAY_TO_SLEEP ? wait
                                                                                             : NULL;
}

/* One release may wake many, one after another, and be preempted by them on the way. */
static void pair_wakes(Gathering *gathering, GHashTable *channels, const Track *track)
{
    const Moment *first = NULL;
    const LockRow *row = NULL;
    for (const Moment *moment = track->moments; moment < track->moments + track->count; moment++) {
        Wait *wait = moment->kind == MOMENT_WAKE ? wait_ended_by(channels, moment) : NULL;
        first = moment->kind == MOMENT_ASLEEP ? NULL : first;
        if (!wait)
            continue;
        if (!first || first->key != moment->key || row != wait->lock.row ||
            wait->at.time > first->start + LONGEST_WAY_TO_SLEEP)
            first = moment;
        row = wait->lock.row;
        wait->waker = (Occasion){first->start, track, first};
        g_hash_table_insert(gathering->by_wake, (void *)moment, wait);
    }
}

static bool is_wordless(const Wait *wait)
{
    return wait->is_parked && !wait->lock.word && !wait->lock.row->is_one_lock;
}

static bool goes_by_holder(const Wait *wait)
{
    return wait->waker.track && is_wordless(wait);
}

/* A waiter may wake by itself, as to look for deadlocks, and then sleep on for the same holder. */
static void join_interrupted(GArray *waits)
{
    const Wait *resumed = NULL;
    for (guint i = waits->len; i-- > 0;) {
        Wait *wait = &g_array_index(waits, Wait, i);
        if (!wait->waker.track && resumed && resumed->at.track == wait->at.track &&
            resumed->at.moment->key == wait->at.moment->key &&
            resumed->at.time - moment_end(wait->at.moment) < LONGEST_INTERRUPTION)
            wait->waker = resumed->waker;
        resumed = goes_by_holder(wait) ? wait : resumed;
    }
}

/* The lock that a moment releases, if it is a release of its own; else `row` is NULL. */
static LockId released_by(const Gathering *gathering, const Moment *moment)
{
    const Wait *wait = g_hash_table_lookup(gathering->by_wake, moment);
    if (wait)
        return wait->waker.moment == moment && !goes_by_holder(wait) ? wait->lock : (LockId){0};
    const Sighting *sighting = sighting_of(gathering->contests->sightings, moment);
    LockId lock = sighting->lock;
    return lock.row && !sighting->is_parked && (lock.word || lock.row->is_one_lock) ? lock
                                                                                    : (LockId){0};
}

static void note_woken_rows(Gathering *gathering, const Track *track)
{
    for (const Moment *moment = track->moments; moment < track->moments + track->count; moment++)
        if (moment->kind == MOMENT_WAKE)
            g_hash_table_add(gathering->contests->woken_rows,
                             (void *)released_by(gathering, moment).row);
}

static void add_occasions(Gathering *gathering, const Track *track)
{
    Contests *contests = gathering->contests;
    for (const Moment *moment = track->moments; moment < track->moments + track->count; moment++) {
        const Sighting *sighting = sighting_of(contests->sightings, moment);
        Occasion occasion = {moment->start, track, moment};
        LockId released =
            moment->kind == MOMENT_WAKE ? released_by(gathering, moment) : (LockId){0};
        if (released.row)
            g_array_append_val(contest_of(contests, released, track)->releases, occasion);
        if (moment->kind != MOMENT_SAMPLE || !sighting->is_acquiring)
            continue;
        Contest *contest = contest_of(contests, sighting->lock, track);
        g_array_append_val(contest->spins, occasion);
        if (sighting->is_waiting)
            note_awaited(occasion, contest);
    }
}

static void add_span(GArray *spans, uint64_t start, uint64_t end)
{
    if (start < end)
        g_array_append_vals(spans, &(Span){start, end}, 1);
}

/* The last wait of a release's thread for a lock of the same row, if it ends after `since`. */
static const Wait *wait_before(const Gathering *gathering, Occasion release, const LockRow *row,
                               uint64_t since)
{
    for (const Moment *moment = release.moment;
         moment-- > release.track->moments && moment_end(moment) > since;) {
        const Wait *wait = g_hash_table_lookup(gathering->by_spell, moment);
        if (wait && wait->lock.row == row)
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
    for (uint64_t end = released; end > span.start;) {
        const Wait *own = wait_before(gathering, release, wait->lock.row, span.start);
        uint64_t start = own ? MIN(moment_end(own->at.moment), end) : span.start;
        add_span(contest->waits, start, end);
        if (start < end)
            g_array_append_vals(contests->tenures, &(Tenure){start, wait->waker, contest}, 1);
        end = own ? CLAMP(own->at.time, span.start, start) : span.start;
        if (own) {
            add_by_holder(gathering, own, (Span){end, start}, depth + 1);
            release = own->at;
        }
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

static void for_each_track(Gathering *gathering, void (*visit)(Gathering *, const Track *))
{
    for (guint i = 0; i < gathering->contests->tracks->len; i++)
        visit(gathering, &g_array_index(gathering->contests->tracks, Track, i));
}

void contests_init(Contests *contests, const Sightings *sightings, const GArray *tracks)
{
    *contests = (Contests){sightings, tracks, .all = g_ptr_array_new_with_free_func(contest_free),
                           .woken_rows = g_hash_table_new(NULL, NULL),
                           .tenures = g_array_new(FALSE, FALSE, sizeof(Tenure))};
    interner_init(&contests->known, offsetof(Contest, waits), offsetof(Contest, waits));
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(Wait));
    g_autoptr(GHashTable) by_wake = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_spell = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) words = g_hash_table_new(NULL, NULL);
    Gathering gathering = {contests, waits, by_wake, by_spell, words};
    for_each_track(&gathering, gather_waits);
    g_autoptr(GHashTable) channels = index_channels(waits);
    for (guint i = 0; i < tracks->len; i++)
        pair_wakes(&gathering, channels, &g_array_index(tracks, Track, i));
    join_interrupted(waits);
    for_each_track(&gathering, note_woken_rows);
    for_each_track(&gathering, add_occasions);
    for (guint i = 0; i < waits->len; i++)
        if (is_wordless(&g_array_index(waits, Wait, i)))
            g_hash_table_insert(by_spell, (void *)g_array_index(waits, Wait, i).at.moment,
                                &g_array_index(waits, Wait, i));
    for (guint i = 0; i < waits->len; i++)
        add_wait(&gathering, &g_array_index(waits, Wait, i));
    for (guint i = 0; i < contests->all->len; i++) {
        Contest *contest = contests->all->pdata[i];
        sort_by_address(contest->waits);
        sort_by_address(contest->spins);
        sort_by_address(contest->releases);
    }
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
