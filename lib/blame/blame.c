/* Turns a sample into a question for the rule, and remembers the answers. */
#include "blame/faults.h"
#include "blame/rule.h"

#include <string.h>

typedef struct {
    LocationId location;
    uint16_t event; /* its kind */
    uint16_t flags;
} SiteKey;

typedef struct {
    SiteKey key;
    Suspects suspects;
    bool is_known;
    bool needs_caller; /* then the answers are among the entries */
} SiteAnswer;

typedef struct {
    SiteKey site;
    Caller caller;
} EntryKey;

typedef struct {
    EntryKey key;
    Suspects suspects;
} EntryAnswer;

struct Blame {
    const Profile *profile;
    Images *images;
    Callers *callers;
    WayFinder *finder;
    FaultFinder *faults;
    bool fuses_branches;
    bool tags_at_dispatch;
    GArray *first_answers; /* by location, for the first kind of sample that is asked about */
    Interner other_answers;
    Interner entries;
    GArray *scratch;  /* Suspect */
    GPtrArray *lists; /* what the answers point to */
};

const char *confidence_name(Confidence confidence)
{
    static const char *const names[] = {
        [CONFIDENCE_EXACT] = "exact", [CONFIDENCE_HIGH] = "high", [CONFIDENCE_LOW] = "low"};
    return names[confidence];
}

/* oprofile leaves the maker's name out for some, and the Pentium 4 fuses nothing. */
static bool fuses_branches(const Origin *origin)
{
    if (origin->cpu_id && *origin->cpu_id)
        return g_str_has_prefix(origin->cpu_id, "GenuineIntel");
    return origin->cpu && (strstr(origin->cpu, "Intel") || g_str_has_prefix(origin->cpu, "Core 2"));
}

/* AMD's only exact samples are those of IBS. Hygon's processors are AMD's design. */
static bool tags_at_dispatch(const Origin *origin)
{
    if (origin->cpu_id && *origin->cpu_id)
        return g_str_has_prefix(origin->cpu_id, "AuthenticAMD") ||
               g_str_has_prefix(origin->cpu_id, "HygonGenuine");
    return origin->cpu && strstr(origin->cpu, "AMD");
}

Blame *blame_new(const Profile *profile, Images *images, Callers *callers)
{
    Blame *blame = g_new(Blame, 1);
    *blame = (Blame){
        .profile = profile,
        .images = images,
        .callers = callers,
        .finder = way_finder_new(profile, images),
        .faults = fault_finder_new(profile, images),
        .fuses_branches = fuses_branches(&profile->origin),
        .tags_at_dispatch = tags_at_dispatch(&profile->origin),
        .first_answers = g_array_new(false, true, sizeof(SiteAnswer)),
        .scratch = g_array_new(false, false, sizeof(Suspect)),
        .lists = g_ptr_array_new_with_free_func(g_free),
    };
    interner_init(&blame->other_answers, sizeof(SiteKey), sizeof(SiteAnswer));
    interner_init(&blame->entries, sizeof(EntryKey), sizeof(EntryAnswer));
    return blame;
}

void blame_free(Blame *blame)
{
    if (!blame)
        return;
    fault_finder_free(blame->faults);
    way_finder_free(blame->finder);
    g_array_unref(blame->first_answers);
    interner_clear(&blame->other_answers);
    interner_clear(&blame->entries);
    g_array_unref(blame->scratch);
    g_ptr_array_unref(blame->lists);
    g_free(blame);
}

/* An excerpt that does not say how it was sampled is taken for the usual profile of time. */
static EventKind event_kind(const Profile *profile, const SampleKey *sample)
{
    const Event *event = profile_event(profile, sample->event);
    bool is_excerpt = event->kind == EVENT_UNKNOWN && !event->frequency && !event->interval;
    return is_excerpt ? EVENT_TIME : sample_kind(profile, sample);
}

/* Without a function where the code is unknown. */
static Place place_of(const Site *site)
{
    const Function *function =
        site->symbol && site->has_address ? image_function(site->image, site->symbol) : NULL;
    uint32_t index = function ? function_index_at(function, site->address) : 0;
    return function && index < function->count ? (Place){site->symbol, function, index}
                                               : (Place){0};
}

/* False where the code is unknown. */
static bool pose(const Blame *blame, SiteKey key, Question *question)
{
    const Site *site = images_site(blame->images, key.location);
    Place place = place_of(site);
    if (!place.function)
        return false;
    const Instruction *instruction = place_instruction(place);
    /* A jump may skip a lock prefix, as glibc does while there is one thread. */
    bool skips_lock = instruction->kind == KIND_ATOMIC && site->address == instruction->address + 1;
    *question = (Question){
        .finder = blame->finder,
        .image = site->image,
        .place = place,
        .event = key.event,
        .is_exact = key.flags & SAMPLE_EXACT,
        .has_faulted = key.flags & SAMPLE_FAULTED,
        .is_inside = site->address != instruction->address && !skips_lock,
        .fuses_branches = blame->fuses_branches,
        .tags_at_dispatch = blame->tags_at_dispatch,
    };
    question->may_have_faulted = key.event == EVENT_TIME && !key.flags &&
                                 may_be_faulting(blame->faults, key.location, question->place);
    return true;
}

static Suspects answer(Blame *blame, const Question *question)
{
    GArray *suspects = g_array_set_size(blame->scratch, 0);
    rule_apply(question, suspects);
    Suspect *list = g_memdup2(suspects->data, suspects->len * sizeof *list);
    g_ptr_array_add(blame->lists, list);
    return (Suspects){list, suspects->len};
}

static Caller find_caller(const Blame *blame, const SampleKey *sample)
{
    Frames frames = callers_of(blame->callers, sample, 2, false);
    if (frames.depth < 2)
        return (Caller){0};
    const Frame *frame = frames.frames[1];
    bool is_elsewhere = frame->image != frames.frames[0]->image;
    bool is_put_back = frame->symbol && !frame->address;
    return (Caller){
        .symbol = is_elsewhere ? NULL : frame->symbol,
        .return_address = is_elsewhere ? 0 : frame->address,
        .is_elsewhere = is_elsewhere && frame->module,
        .may_be_hidden = !is_put_back &&
                         profile_stack(blame->profile, sample->stack).flags & STACK_FRAME_POINTERS,
    };
}

static Suspects blame_entry(Blame *blame, SiteKey site, const SampleKey *sample)
{
    EntryKey key = {site, find_caller(blame, sample)};
    EntryAnswer *known = interner_get(&blame->entries, &key, sizeof key);
    Question question;
    if (!known->suspects.count && pose(blame, site, &question)) {
        question.caller = key.caller;
        known->suspects = answer(blame, &question);
    }
    return known->suspects;
}

static SiteAnswer ask_about_site(Blame *blame, SiteKey key)
{
    Question question;
    if (!pose(blame, key, &question))
        return (SiteAnswer){key, .is_known = true};
    if (rule_needs_caller(&question))
        return (SiteAnswer){key, .is_known = true, .needs_caller = true};
    return (SiteAnswer){key, answer(blame, &question), .is_known = true};
}

static inline const SiteAnswer *site_answer(Blame *blame, const SampleKey *sample)
{
    SiteKey key = {sample->location, event_kind(blame->profile, sample),
                   sample->flags & (SAMPLE_EXACT | SAMPLE_FAULTED)};
    if (G_UNLIKELY(key.location >= blame->first_answers->len))
        g_array_set_size(blame->first_answers, blame->profile->locations.count);
    SiteAnswer *known = &g_array_index(blame->first_answers, SiteAnswer, key.location);
    if (G_UNLIKELY(known->is_known && memcmp(&known->key, &key, sizeof key) != 0))
        known = interner_get(&blame->other_answers, &key, sizeof key);
    if (!known->is_known)
        *known = ask_about_site(blame, key);
    return known;
}

bool blame_needs_stack(Blame *blame, const SampleKey *sample)
{
    return site_answer(blame, sample)->needs_caller;
}

Suspects blame_sample(Blame *blame, const SampleKey *sample)
{
    const SiteAnswer *known = site_answer(blame, sample);
    return known->needs_caller ? blame_entry(blame, known->key, sample) : known->suspects;
}

/* An entry, or code that nothing in its function is known to lead to. */
static bool may_be_entered(Place place)
{
    return place.index == 0 || place.index == place.function->local_entry ||
           !function_has_predecessors(place.function, place.index);
}

/* A return is never a stall, so a call before the place does not count. */
bool blame_may_leave_function(Blame *blame, LocationId location)
{
    Place place = place_of(images_site(blame->images, location));
    return place.function && may_be_entered(place);
}

static bool follows_call(Place place)
{
    Indexes before = function_predecessors(place.function, place.index);
    for (uint32_t i = 0; i < before.count; i++)
        if (function_flow(place.function, indexes_at(before, i)) == FLOW_CALL)
            return true;
    return false;
}

bool blame_stays_with_symbol(Blame *blame, const SampleKey *sample)
{
    const Site *site = images_site(blame->images, sample->location);
    Place place = place_of(site);
    return place.function && event_kind(blame->profile, sample) == EVENT_TIME &&
           !may_be_entered(place) && !follows_call(place) &&
           !image_other_part(site->image, site->symbol);
}
