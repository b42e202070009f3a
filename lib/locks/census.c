#include "locks/census.h"

#include "locks/fold.h"

/* Samples without an address join a row only if nearly all others from their site are in it. */
static const double SURE_SHARE = 0.9, SURE_SAMPLES = 5;

/* A lock is named after who takes it, so releases count for less in choosing its caller. */
static const double RELEASE_WEIGHT = 0.125;

typedef struct {
    uint64_t address;
    uint64_t owner;
    ModuleId module;
    StringId mapping;
    uint64_t kind;
} WordKey;

/* The samples of a word or row (the subject) that came from one caller or site (the source). */
typedef struct {
    uint64_t subject;
    uint64_t family;
    uint64_t source;
    double weight;
} WeightSum;

typedef struct {
    uint64_t family;
    uint64_t site;
    const LockRow *row;
    double heaviest;
    double total;
} SiteRows;

typedef struct {
    uint64_t family;
    uint64_t caller;
    const LockRow *row;
} Fallback;

struct Census {
    const LockSources *sources;
    Interner word_ids;
    GArray *words;
    Interner sites;
    Interner fallbacks;
    GHashTable *rows; /* by the address of the label */
};

/* Each process has its own copy of a static lock, but the copies count as one. */
static WordKey word_key(const Access *word)
{
    bool ignores_owner = word->kind == MEMORY_STATIC || word->kind == MEMORY_UNKNOWN;
    return (WordKey){word->address, ignores_owner ? 0 : word->owner, word->module, word->mapping,
                     word->kind};
}

static void add_weight(Interner *sums, uint64_t subject, const void *family, const void *source,
                       double weight)
{
    WeightSum key = {subject, (uintptr_t)family, (uintptr_t)source};
    ((WeightSum *)interner_get(sums, &key, offsetof(WeightSum, weight)))->weight += weight;
}

typedef struct {
    WordKey key;
    const Family *family;
} Parking;

typedef struct {
    Census *census;
    Interner parkings;
    Interner uses;  /* by word, family and caller */
    Interner sites; /* by word, family's name and site */
} Collector;

static void collect_portion(Collector *collector, const Count *count, const Suspect *suspect)
{
    Census *census = collector->census;
    Activity activity = activity_of(census->sources->activities, &count->key, suspect);
    Access access;
    if (activity.reason != REASON_LOCK ||
        !activity_word(census->sources->activities, &count->key, &activity, &access))
        return;
    WordKey key = word_key(&access);
    if (activity.is_parked) {
        ((Parking *)interner_get(&collector->parkings, &key, sizeof key))->family = activity.family;
        return;
    }
    uint32_t id = interner_add(&census->word_ids, &key, sizeof key);
    if (id == census->words->len) {
        Word word = {access, .uses = g_array_new(FALSE, FALSE, sizeof(WordUse))};
        word.access.owner = key.owner;
        g_array_append_val(census->words, word);
    }
    double samples = (double)MAX(count->amount.samples, 1) * (suspect ? suspect->share : 1);
    g_array_index(census->words, Word, id).samples += samples;
    add_weight(&collector->uses, id, activity.family,
               string_pool_keep(census->sources->strings, activity.caller),
               samples * (activity.phase == PHASE_RELEASING ? RELEASE_WEIGHT : 1));
    if (activity.site && count->key.access)
        add_weight(&collector->sites, id, activity.family->name, activity.site, samples);
}

static void collect_samples(Collector *collector)
{
    const LockSources *sources = collector->census->sources;
    for (uint32_t i = 0; i < sources->profile->counts.count; i++) {
        const Count *count = profile_count(sources->profile, i);
        /* Every sample is blamed in the end, and it is cheapest while its code is in the cache. */
        Suspects suspects = blame_sample(sources->blame, &count->key);
        if (!activity_may_have_word(sources->activities, &count->key))
            continue;
        for (uint32_t k = 0; k < suspects.count; k++)
            collect_portion(collector, count, &suspects.suspects[k]);
        if (!suspects.count)
            collect_portion(collector, count, NULL);
    }
}

static void fill_words(Collector *collector)
{
    for (uint32_t i = 0; i < collector->parkings.count; i++) {
        const Parking *parking = interner_item(&collector->parkings, i);
        uint32_t id =
            interner_find(&collector->census->word_ids, &parking->key, sizeof parking->key);
        if (id != NOT_INTERNED)
            g_array_index(collector->census->words, Word, id).parks = parking->family;
    }
    for (uint32_t i = 0; i < collector->uses.count; i++) {
        const WeightSum *sum = interner_item(&collector->uses, i);
        WordUse use = {(const Family *)(uintptr_t)sum->family, (const char *)(uintptr_t)sum->source,
                       sum->weight};
        g_array_append_val(g_array_index(collector->census->words, Word, sum->subject).uses, use);
    }
}

/* The one row with the label of `model`. */
static const LockRow *row_of(Census *census, LockRow model, const char *caller)
{
    LockRow *row = g_hash_table_lookup(census->rows, model.label);
    if (!row) {
        row = g_memdup2(&model, sizeof model);
        if (caller && !row->is_named)
            row->likely = catalogue_likely(census->sources->catalogue, row->family, caller);
        g_hash_table_insert(census->rows, (char *)row->label, row);
    }
    return row;
}

static const LockRow *row_of_word(Census *census, const Word *word)
{
    return row_of(census, (LockRow){word->label, word->family, .is_named = word->name},
                  word->caller);
}

static void find_site_rows(Census *census, const Interner *by_word)
{
    g_auto(Interner) by_row;
    interner_init(&by_row, offsetof(WeightSum, weight), sizeof(WeightSum));
    for (uint32_t i = 0; i < by_word->count; i++) {
        WeightSum sum = *(const WeightSum *)interner_item(by_word, i);
        sum.subject =
            (uintptr_t)row_of_word(census, &g_array_index(census->words, Word, sum.subject));
        ((WeightSum *)interner_get(&by_row, &sum, offsetof(WeightSum, weight)))->weight +=
            sum.weight;
    }
    for (uint32_t i = 0; i < by_row.count; i++) {
        const WeightSum *sum = interner_item(&by_row, i);
        SiteRows key = {sum->family, sum->source};
        SiteRows *site = interner_get(&census->sites, &key, offsetof(SiteRows, row));
        site->total += sum->weight;
        if (sum->weight > site->heaviest) {
            site->heaviest = sum->weight;
            site->row = (const LockRow *)(uintptr_t)sum->subject;
        }
    }
}

Census *census_new(const LockSources *sources)
{
    Census *census = g_new(Census, 1);
    *census = (Census){sources, .words = g_array_new(FALSE, FALSE, sizeof(Word)),
                       .rows = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    interner_init(&census->word_ids, sizeof(WordKey), sizeof(WordKey));
    interner_init(&census->sites, offsetof(SiteRows, row), sizeof(SiteRows));
    interner_init(&census->fallbacks, offsetof(Fallback, row), sizeof(Fallback));

    Collector collector = {census};
    interner_init(&collector.uses, offsetof(WeightSum, weight), sizeof(WeightSum));
    interner_init(&collector.sites, offsetof(WeightSum, weight), sizeof(WeightSum));
    interner_init(&collector.parkings, sizeof(WordKey), sizeof(Parking));
    collect_samples(&collector);
    fill_words(&collector);
    fold_words(sources, (Word *)census->words->data, census->words->len);
    for (guint i = 0; i < census->words->len; i++)
        row_of_word(census, &g_array_index(census->words, Word, i));
    find_site_rows(census, &collector.sites);
    interner_clear(&collector.parkings);
    interner_clear(&collector.sites);
    interner_clear(&collector.uses);
    return census;
}

void census_free(Census *census)
{
    if (!census)
        return;
    for (guint i = 0; i < census->words->len; i++)
        g_array_unref(g_array_index(census->words, Word, i).uses);
    g_array_unref(census->words);
    g_hash_table_unref(census->rows);
    interner_clear(&census->fallbacks);
    interner_clear(&census->sites);
    interner_clear(&census->word_ids);
    g_free(census);
}

static const LockRow *row_without_word(Census *census, const Activity *activity)
{
    SiteRows site_key = {(uintptr_t)activity->family->name, (uintptr_t)activity->site};
    uint32_t id = interner_find(&census->sites, &site_key, offsetof(SiteRows, row));
    const SiteRows *site = id == NOT_INTERNED ? NULL : interner_item(&census->sites, id);
    if (site && site->heaviest >= MAX(SURE_SAMPLES, SURE_SHARE * site->total))
        return site->row;
    Fallback key = {(uintptr_t)activity->family, (uintptr_t)activity->caller};
    Fallback *fallback = interner_get(&census->fallbacks, &key, offsetof(Fallback, row));
    if (!fallback->row) {
        const char *label = fold_label(census->sources, activity->family, NULL, activity->caller);
        fallback->row = row_of(census, (LockRow){label, activity->family}, activity->caller);
    }
    return fallback->row;
}

LockId census_identify(Census *census, const SampleKey *sample, const Suspect *suspect)
{
    Activity activity = activity_of(census->sources->activities, sample, suspect);
    Access access;
    if (activity.reason != REASON_LOCK)
        return (LockId){0};
    if (activity.is_parked ||
        !activity_word(census->sources->activities, sample, &activity, &access))
        return (LockId){row_without_word(census, &activity)};
    WordKey key = word_key(&access);
    const Word *word =
        &g_array_index(census->words, Word, interner_find(&census->word_ids, &key, sizeof key));
    return (LockId){row_of_word(census, word), word->is_parking ? NULL : &word->access,
                    word->member};
}
