#include "holders/holders.h"

#include "base/parallel.h"
#include "holders/charges.h"
#include "holders/contention.h"
#include "holders/holdings.h"
#include "holders/tenures.h"
#include "image/ranges.h"
#include "profile/slices.h"

#include <math.h>

enum { LONGEST_CHAIN = 4 };

typedef struct {
    Profile *profile;
    const Sightings *sightings;
    const Contests *contests;
    GHashTable *copied_rows; /* those of static locks that several processes hold */
    EventId held, blocking;
    LocationId unsampled, until_release; /* zero until they are needed */
    GPtrArray *charges;                  /* for each contest, an array of those */
} Writer;

static StringId string_of(const Writer *writer, const char *text)
{
    return string_pool_id(writer->profile->strings, text ?: "");
}

static StringId name_once(const Writer *writer, StringId *known, const char *text)
{
    return *known = *known ?: string_of(writer, text);
}

static Hold hold_of_lock(const Writer *writer, Contest *contest)
{
    if (contest->hold.lock)
        return contest->hold;
    const LockRow *row = contest->row;
    const Access *word = contest->word ?: row->word;
    /* A run with one client seldom shows an address, and is just where a ceiling is wanted. */
    bool may_be_one =
        contest->is_lonely && !word && !row->family->parks && !strchr(row->label, '[');
    bool is_one =
        (row->is_one_lock || may_be_one) && !g_hash_table_contains(writer->copied_rows, row);
    return contest->hold =
               (Hold){word ? profile_add_access(writer->profile, word) : 0,
                      string_of(writer, row->label), string_of(writer, row->family->name),
                      .flags = (is_one ? HOLD_OF_ONE : 0) |
                               (contest->word || (word && row->is_one_lock) ? HOLD_AT_WORD : 0)};
}

static HolderState state_of(const Writer *writer, const Holding *holding)
{
    const Moment *moment = holding->moment;
    if (holding->kind == HOLDING_UNSAMPLED)
        return HOLDER_RUNNING;
    if (contest_awaited(writer->contests, moment))
        return HOLDER_WAITING;
    if (moment->kind != MOMENT_ASLEEP)
        return moment->kind == MOMENT_PREEMPTED ? HOLDER_PREEMPTED : HOLDER_RUNNING;
    return sighting_of(writer->sightings, moment)->reason == REASON_IO ? HOLDER_IN_IO
                                                                       : HOLDER_ASLEEP;
}

static HoldId describe(const Writer *writer, Contest *contest, const Holding *holding,
                       unsigned links)
{
    Hold hold = hold_of_lock(writer, contest);
    if (!holding)
        return profile_add_hold(writer->profile, &hold);
    hold.holder = name_once(writer, &holding->section->holder_name, holding->section->holder);
    hold.state = state_of(writer, holding);
    hold.flags |= (holding->section->mode == SECTION_EXCLUSIVE ? HOLD_EXCLUSIVE : 0) |
                  (holding->evidence == BY_STACK ? 0 : HOLD_INFERRED) |
                  (holding->section->take ? 0 : HOLD_UNTIL);
    if (links > 0 && holding->key != NO_STACK)
        hold.place = name_once(writer, &writer->sightings->by_key[holding->key].place_name,
                               writer->sightings->by_key[holding->key].place);
    if (hold.state == HOLDER_WAITING && links < LONGEST_CHAIN) {
        Contest *awaited = contest_awaited(writer->contests, holding->moment);
        hold.awaited = describe(writer, awaited, holding_awaited(awaited, holding), links + 1);
    }
    return profile_add_hold(writer->profile, &hold);
}

static LocationId named_location(const Writer *writer, ModuleId module, const char *name,
                                 LocationFlags flags)
{
    return profile_add_location(
        writer->profile,
        &(Location){.module = module, .flags = flags, .symbol = string_of(writer, name)});
}

/* The section's function and its callers. Where in that function the thread was is unknown. */
static StackId stack_of_section(const Writer *writer, Section *section)
{
    if (section->stack)
        return section->stack;
    Profile *profile = writer->profile;
    LocationId frames[MOST_FRAMES + 1] = {
        named_location(writer, section->frame->module, section->frame->name, LOCATION_RETURN)};
    Stack whole = profile_stack(profile, profile_moment_key(profile, section->key)->stack);
    uint32_t depth = MIN(section->outer_depth, whole.depth);
    memcpy(frames + 1, whole.frames + whole.depth - depth, depth * sizeof *frames);
    return section->stack = profile_add_stack(
               profile, (Stack){frames, depth + 1, whole.flags & ~STACK_FRAME_POINTERS});
}

static SampleKey key_of(Writer *writer, Contest *contest, Holding *holding, EventId event)
{
    const Moment *moment = holding->moment;
    holding->hold = holding->hold ?: describe(writer, contest, holding, 0);
    const Naming *naming = last_up_to_address(holding->track->namings, moment->start);
    SampleKey key = {event, naming->thread, moment->cpu, .hold = holding->hold};
    if (holding->key == NO_STACK) {
        LocationId *known = holding->section->take ? &writer->unsampled : &writer->until_release;
        key.location = *known =
            *known
                ?: named_location(writer, 0,
                                  holding->section->take ? UNSAMPLED_NAME : UNTIL_RELEASE_NAME, 0);
        key.stack = stack_of_section(writer, holding->section);
        return key;
    }
    const SampleKey *shown = profile_moment_key(writer->profile, holding->key);
    key.location = shown->location;
    key.stack = shown->stack;
    key.flags = moment_is_spell(moment) && !moment->is_blind
                    ? SAMPLE_SLEEPING_HOLDER
                    : shown->flags & (SAMPLE_EXACT | SAMPLE_FAULTED);
    return key;
}

static void add_held(Writer *writer, Contest *contest, Holding *holding)
{
    Profile *profile = writer->profile;
    uint64_t length = (uint64_t)(holding_weight(holding) * (double)(holding->end - holding->start));
    if (!length)
        return;
    SampleKey key = key_of(writer, contest, holding, writer->held);
    key.time = slice_at(&profile->origin,
                        holding->kind == HOLDING_SAMPLE ? holding->moment->start : holding->start);
    if (holding->kind == HOLDING_SPELL)
        profile_add_span(profile, key, holding->start, holding->end);
    else
        profile_add_count(profile, key, (Amount){holding->kind == HOLDING_SAMPLE, length});
}

static SampleKey key_of_nobody(const Writer *writer, Contest *contest, bool was_free)
{
    Hold hold = hold_of_lock(writer, contest);
    hold.state = was_free ? HOLDER_NONE : HOLDER_UNKNOWN;
    return (SampleKey){writer->blocking, .cpu = UNKNOWN_ID,
                       .location = was_free ? named_location(writer, 0, FREE_LOCK_NAME, 0) : 0,
                       .hold = profile_add_hold(writer->profile, &hold)};
}

static void charge_contest(size_t index, void *data)
{
    const Writer *writer = data;
    const Profile *profile = writer->profile;
    Contest *contest = writer->contests->all->pdata[index];
    GArray *charges = writer->charges->pdata[index] = g_array_new(FALSE, FALSE, sizeof(Charge));
    holdings_link(writer->contests, contest);
    sleeps_charge(contest, &profile->origin, charges);
    spins_charge(writer->sightings, contest, &profile->origin, charges);
}

/* A holding counts as one sample, however many slices and spinners it is charged for. */
static void add_contest(Writer *writer, Contest *contest)
{
    for (guint i = 0; i < contest->holdings->len; i++)
        add_held(writer, contest, &g_array_index(contest->holdings, Holding, i));
    const GArray *charges = writer->charges->pdata[contest->index];
    for (guint i = 0; i < charges->len; i++) {
        const Charge *charge = &g_array_index(charges, Charge, i);
        Holding *holding = charge->holding;
        SampleKey key = holding ? key_of(writer, contest, holding, writer->blocking)
                                : key_of_nobody(writer, contest, charge->was_free);
        key.time = charge->slice;
        profile_add_count(writer->profile, key,
                          (Amount){holding && !holding->is_charged, charge->nanoseconds});
        if (holding)
            holding->is_charged = true;
    }
}

static GHashTable *find_copied_rows(const Contests *contests)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GHashTable *copied = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < contests->all->len; i++) {
        const Contest *contest = contests->all->pdata[i];
        if (contest->pid && !g_hash_table_add(seen, (void *)contest->row))
            g_hash_table_add(copied, (void *)contest->row);
    }
    return copied;
}

static EventId add_event(Profile *profile, const char *name, const char *description)
{
    return profile_add_event(profile,
                             &(Event){name, description, EVENT_HOLDING, .in_nanoseconds = true});
}

/* The analyses of locks are made for the profile as it was, and are not asked again. */
static void add_events(Profile *profile, const Contests *contests)
{
    g_autoptr(GHashTable) copied_rows = find_copied_rows(contests);
    g_autoptr(GPtrArray) charges = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_ptr_array_set_size(charges, (int)contests->all->len);
    Writer writer = {profile, contests->sightings, contests, copied_rows, .charges = charges};
    parallel_for(contests->all->len, contests->jobs, charge_contest, &writer);
    writer.held = add_event(profile, HELD_EVENT, "time in critical sections");
    writer.blocking = add_event(profile, BLOCKING_EVENT, "others' waiting, by what the holder did");
    for (guint i = 0; i < contests->all->len; i++)
        add_contest(&writer, contests->all->pdata[i]);
}

static void find_holders(Profile *profile, const HolderSources *sources, unsigned jobs)
{
    g_auto(MomentSurvey) survey;
    moment_survey_init(&survey, profile);
    Sightings sightings;
    sightings_init(&sightings, sources, &survey);
    g_autoptr(GArray) tracks = tracks_new(&survey, sightings.has_lock, jobs);
    g_ptr_array_set_size(profile->moments, 0);
    Contests contests;
    contests_init(&contests, &sightings, tracks, jobs);
    tenures_find(&contests);
    holdings_find(&contests);
    if (profile->window.first > 0 || profile->window.last < UINT64_MAX)
        for (guint i = 0; i < contests.all->len; i++)
            contest_cut(contests.all->pdata[i], profile->window);
    add_events(profile, &contests);
    contests_clear(&contests);
    sightings_clear(&sightings);
}

/* What the images would warn of is said again by each query. */
static bool add_with_lock(Profile *profile, const HolderRequest *request, GError **error)
{
    ImageStore *store = request->store;
    g_autoptr(Diagnostics) unheard = diagnostics_new();
    g_autoptr(StringPool) labels = string_pool_new();
    g_autoptr(Images) images = images_new(store, profile, unheard);
    g_autoptr(Callers) callers = callers_new(profile, images);
    g_autoptr(Blame) blame = blame_new(profile, images, callers);
    g_autoptr(Locks) locks = locks_new(profile, images, callers, blame, labels, request->files,
                                       image_store_inputs(store), error);
    if (locks && request->is_optional && !holders_may_matter(profile, blame, locks))
        profile->kept &= ~KEEP_HOLDERS;
    else if (locks)
        find_holders(profile, &(HolderSources){profile, images, callers, blame, locks},
                     request->jobs);
    return locks;
}

bool holders_add(Profile *profile, const HolderRequest *request, GError **error)
{
    if (!profile->moments)
        return true;
    image_store_lock(request->store);
    bool is_added = add_with_lock(profile, request, error);
    image_store_unlock(request->store);
    profile_drop_moments(profile);
    return is_added;
}
