#include "analysis/costs.h"

#include "analysis/filter.h"
#include "analysis/near.h"
#include "analysis/selection.h"
#include "base/error.h"
#include "image/symbols/names.h"

typedef struct {
    uint64_t symbol;
    uint64_t event;
    FunctionCost *cost; /* NULL if it is not wanted, or has no code */
    bool is_judged;
} KnownFunction;

typedef struct {
    uint64_t cost;
    uint64_t sampled;
    uint64_t blamed;
    uint32_t index; /* in the function's links, plus one */
} KnownLink;

/* The blame that one suspect brought an instruction, for finding which brought the most. */
typedef struct {
    uint64_t cost;
    uint64_t suspect;
    double period;
} KnownSuspect;

typedef struct {
    Analysis *analysis;
    const Query *query;
    Costs *costs;
    Interner functions;
    Interner links;
    Interner suspects;
    Interner strays;
    GHashTable *unplaced; /* period by "event name", of counts that have no address */
} Accountant;

static void function_cost_free(void *data)
{
    FunctionCost *cost = data;
    g_array_unref(cost->portions);
    g_array_unref(cost->links);
    g_free(cost->costs);
    g_free(cost);
}

/* "foo" also means the parts and clones that the compiler made of it, such as foo.cold. */
static bool is_name_of(const char *wanted, const char *name)
{
    if (g_str_has_prefix(name, wanted) && name[strlen(wanted)] == '.')
        return true;
    if (filter_matches_function((char *[]){(char *)wanted, NULL}, name))
        return true;
    g_autofree char *whole = strchr(wanted, '(') ? name_without_suffixes(name) : NULL;
    return whole && g_str_equal(whole, wanted);
}

static bool is_wanted(const Query *query, const char *name)
{
    for (char **wanted = query->functions; name && wanted && *wanted; wanted++)
        if (is_name_of(*wanted, name))
            return true;
    return !query->functions;
}

static FunctionCost *cost_of(Accountant *accountant, const SampleKey *sample, const Symbol *symbol)
{
    KnownFunction key = {(uintptr_t)symbol, sample->event};
    KnownFunction *known =
        interner_get(&accountant->functions, &key, offsetof(KnownFunction, cost));
    if (known->is_judged)
        return known->cost;
    known->is_judged = true;
    const Site *site = images_site(accountant->analysis->images, sample->location);
    const char *name = symbol == site->symbol && site->name ? site->name : symbol->name;
    const Function *function =
        is_wanted(accountant->query, name) ? image_function(site->image, symbol) : NULL;
    if (!function)
        return NULL;
    known->cost = g_new(FunctionCost, 1);
    *known->cost = (FunctionCost){
        .event = sample->event,
        .module = profile_location(accountant->analysis->profile, sample->location)->module,
        .image = site->image,
        .symbol = symbol,
        .function = function,
        .costs = g_new0(InstructionCost, function->count),
        .name = name,
        .links = g_array_new(FALSE, FALSE, sizeof(Link)),
        .portions = g_array_new(FALSE, FALSE, sizeof(Portion)),
    };
    g_ptr_array_add(accountant->costs->functions, known->cost);
    return known->cost;
}

static void add_link(Accountant *accountant, FunctionCost *cost, const Instruction *sampled,
                     const Suspect *suspect, double period)
{
    KnownLink key = {(uintptr_t)cost, (uintptr_t)sampled, (uintptr_t)suspect->instruction};
    KnownLink *known = interner_get(&accountant->links, &key, offsetof(KnownLink, index));
    if (!known->index) {
        g_array_append_vals(cost->links, &(Link){sampled, suspect->instruction, suspect->symbol},
                            1);
        known->index = cost->links->len;
    }
    Link *link = &g_array_index(cost->links, Link, known->index - 1);
    link->period += period;
    link->is_stall |= suspect->kind != KIND_OTHER;
}

static double *period_from(Accountant *accountant, const InstructionCost *cost,
                           const Suspect *suspect)
{
    KnownSuspect key = {(uintptr_t)cost, (uintptr_t)suspect};
    return &((KnownSuspect *)interner_get(&accountant->suspects, &key,
                                          offsetof(KnownSuspect, period)))
                ->period;
}

static void add_blame(Accountant *accountant, const Count *count, const Suspect *suspect)
{
    FunctionCost *function = cost_of(accountant, &count->key, suspect->symbol);
    if (!function)
        return;
    InstructionCost *cost =
        &function->costs[suspect->instruction - function->function->instructions];
    g_array_append_vals(function->portions, &(Portion){count, suspect}, 1);
    sum_add_share(&cost->blamed_samples, count->amount.samples, suspect->share);
    sum_add_share(&cost->blamed_period, count->amount.period, suspect->share);
    sum_add_share(&function->blamed_period, count->amount.period, suspect->share);
    double brought = *period_from(accountant, cost, suspect) +=
        (double)count->amount.period * suspect->share;
    if (!cost->suspect || brought > *period_from(accountant, cost, cost->suspect))
        cost->suspect = suspect;
}

static void add_stray(Accountant *accountant, const Count *count, const Site *site)
{
    const Location *location = profile_location(accountant->analysis->profile, count->key.location);
    bool has_address = site->has_address && (location->flags & LOCATION_POSITIONED);
    if (!is_wanted(accountant->query, site->name))
        return;
    if (has_address) {
        StrayCost key = {count->key.event, count->key.location};
        amount_add(
            &((StrayCost *)interner_get(&accountant->strays, &key, offsetof(StrayCost, amount)))
                 ->amount,
            count->amount);
    } else if (site->name) {
        char *key = g_strdup_printf("%u %u %s", count->key.event, location->module, site->name);
        const uint64_t *known = g_hash_table_lookup(accountant->unplaced, key);
        uint64_t period = count->amount.period + (known ? *known : 0);
        g_hash_table_replace(accountant->unplaced, key, g_memdup2(&period, sizeof period));
    }
}

static void add_count(Accountant *accountant, const Count *count)
{
    const Site *site = images_site(accountant->analysis->images, count->key.location);
    FunctionCost *cost =
        site->symbol && site->has_address ? cost_of(accountant, &count->key, site->symbol) : NULL;
    const Instruction *sampled =
        cost ? function_instruction_at(cost->function, site->address) : NULL;
    if (sampled) {
        amount_add(&cost->raw, count->amount);
        amount_add(&cost->costs[sampled - cost->function->instructions].raw, count->amount);
    } else {
        add_stray(accountant, count, site);
    }
    Suspects suspects = blame_sample(accountant->analysis->blame, &count->key);
    for (uint32_t i = 0; i < suspects.count; i++) {
        const Suspect *suspect = &suspects.suspects[i];
        add_blame(accountant, count, suspect);
        if (sampled && suspect->instruction != sampled)
            add_link(accountant, cost, sampled, suspect,
                     (double)count->amount.period * suspect->share);
    }
}

static bool no_such_function(Analysis *analysis, const char *wanted, const GArray *locations,
                             GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < locations->len; i++) {
        const char *name =
            images_site(analysis->images, g_array_index(locations, LocationId, i))->name;
        if (name && g_hash_table_add(seen, (char *)name))
            g_ptr_array_add(names, (char *)name);
    }
    g_autofree char *near = near_names(wanted, names);
    const char *input = analysis->profile->origin.name,
               *missing = analysis_missing_binary(analysis);
    if (missing)
        return failure(
            error, "%s: no function named '%s' was found%s%s%s, but not all samples have names: %s",
            input, wanted, *near ? " (near matches: " : "", near, *near ? ")" : "", missing);
    return failure(error, "%s: no function named '%s' has samples; %s%s", input, wanted,
                   *near ? "near matches: " : "hotlock-report lists those that do", near);
}

/* Looking for names among the functions that have samples. */
typedef struct {
    Analysis *analysis;
    GArray *locations; /* those that have samples, once each */
    bool *has_wanted;  /* by module */
} Lookup;

/* False if the location cannot have the name. `answers` are by module, and start as zero. */
static bool may_have_name(const Lookup *lookup, const Location *location, const char *name,
                          int8_t *answers)
{
    if (!answers[location->module])
        answers[location->module] =
            image_may_name(images_get(lookup->analysis->images, location->module), name) ? 1 : -1;
    return location->symbol || answers[location->module] > 0;
}

static bool look_up(const Lookup *lookup, const char *wanted, bool in_kernel)
{
    const Profile *profile = lookup->analysis->profile;
    g_autofree int8_t *answers = g_new0(int8_t, profile->modules->len);
    const char *last_unwanted = NULL;
    bool is_found = false;
    for (guint i = 0; i < lookup->locations->len; i++) {
        LocationId id = g_array_index(lookup->locations, LocationId, i);
        const Location *location = profile_location(profile, id);
        if ((profile_module(profile, location->module)->kind == MODULE_KERNEL) != in_kernel ||
            !may_have_name(lookup, location, wanted, answers))
            continue;
        const Site *site = images_site(lookup->analysis->images, id);
        if (!site->name || site->name == last_unwanted || !is_name_of(wanted, site->name)) {
            last_unwanted = site->name;
            continue;
        }
        is_found = lookup->has_wanted[location->module] = true;
    }
    return is_found;
}

static void keep_wanted_modules(Selection *selection, const Lookup *lookup)
{
    guint kept = 0;
    for (guint i = 0; i < selection->counts->len; i++) {
        Count *count = selection->counts->pdata[i];
        LocationId location = count->key.location;
        if (lookup->has_wanted[profile_location(lookup->analysis->profile, location)->module])
            selection->counts->pdata[kept++] = count;
    }
    g_ptr_array_set_size(selection->counts, (int)kept);
}

/*
 * Keeps the samples of the modules that have a wanted function, since blame never leaves a module.
 * The kernel's names are slow to load, so they are searched only for a pattern, or for a name that
 * nothing else has.
 */
static bool narrow_to_wanted(Selection *selection, Analysis *analysis, const Query *query,
                             GError **error)
{
    g_autoptr(GArray) locations = selection_locations(selection);
    g_autofree bool *has_wanted = g_new0(bool, analysis->profile->modules->len);
    Lookup lookup = {analysis, locations, has_wanted};
    for (char **wanted = query->functions; *wanted; wanted++) {
        bool is_found = look_up(&lookup, *wanted, false);
        if (!is_found || strpbrk(*wanted, "*?"))
            is_found |= look_up(&lookup, *wanted, true);
        if (!is_found)
            return no_such_function(analysis, *wanted, locations, error);
    }
    keep_wanted_modules(selection, &lookup);
    return true;
}

static int compare_functions(const void *left, const void *right)
{
    const FunctionCost *a = *(FunctionCost *const *)left, *b = *(FunctionCost *const *)right;
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    uint64_t a_period = a->raw.period + a->unplaced, b_period = b->raw.period + b->unplaced;
    if (a_period != b_period)
        return a_period > b_period ? -1 : 1;
    return strcmp(a->name, b->name)
               ?: (a->symbol->address > b->symbol->address) -
                      (a->symbol->address < b->symbol->address);
}

static int compare_strays(const void *left, const void *right, void *profile)
{
    const StrayCost *a = left, *b = right;
    const Location *here = profile_location(profile, a->location),
                   *there = profile_location(profile, b->location);
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    if (here->module != there->module)
        return here->module < there->module ? -1 : 1;
    return (here->position > there->position) - (here->position < there->position);
}

static int compare_links(const void *left, const void *right)
{
    const Link *a = left, *b = right;
    if (a->period != b->period)
        return a->period > b->period ? -1 : 1;
    if (a->sampled != b->sampled)
        return a->sampled < b->sampled ? -1 : 1;
    return (a->blamed->address > b->blamed->address) - (a->blamed->address < b->blamed->address);
}

static void rank_functions(GPtrArray *functions)
{
    g_ptr_array_sort(functions, compare_functions);
    FunctionCost **costs = (FunctionCost **)functions->pdata;
    for (guint i = 1; i < functions->len; i++)
        costs[i]->rank = costs[i - 1]->event == costs[i]->event ? costs[i - 1]->rank + 1 : 0;
}

static void close_books(Accountant *accountant)
{
    Costs *costs = accountant->costs;
    for (guint i = 0; i < costs->functions->len; i++) {
        FunctionCost *cost = costs->functions->pdata[i];
        g_autofree char *key = g_strdup_printf("%u %u %s", cost->event, cost->module, cost->name);
        const uint64_t *unplaced = g_hash_table_lookup(accountant->unplaced, key);
        cost->unplaced = unplaced ? *unplaced : 0;
        g_array_sort(cost->links, compare_links);
    }
    rank_functions(costs->functions);
    interner_list(&accountant->strays, costs->strays);
    g_array_sort_with_data(costs->strays, compare_strays, (void *)accountant->analysis->profile);
    g_hash_table_unref(accountant->unplaced);
    interner_clear(&accountant->strays);
    interner_clear(&accountant->suspects);
    interner_clear(&accountant->links);
    interner_clear(&accountant->functions);
}

Costs *costs_new(Analysis *analysis, const Query *query, GError **error)
{
    g_auto(Selection) selection = {0};
    if (!selection_init(&selection, analysis, query, error))
        return NULL;
    if (query->functions && !narrow_to_wanted(&selection, analysis, query, error))
        return NULL;
    G_GNUC_UNUSED g_autoptr(Decoding) decoding = selection_decode_ahead(&selection);

    Costs *costs = g_new(Costs, 1);
    *costs =
        (Costs){g_ptr_array_new_with_free_func(function_cost_free),
                g_array_new(FALSE, FALSE, sizeof(StrayCost)), g_steal_pointer(&selection.totals)};
    Accountant accountant = {analysis, query, costs,
                             .unplaced =
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    interner_init(&accountant.functions, offsetof(KnownFunction, cost), sizeof(KnownFunction));
    interner_init(&accountant.links, offsetof(KnownLink, index), sizeof(KnownLink));
    interner_init(&accountant.suspects, offsetof(KnownSuspect, period), sizeof(KnownSuspect));
    interner_init(&accountant.strays, offsetof(StrayCost, amount), sizeof(StrayCost));
    for (guint i = 0; i < selection.counts->len; i++)
        add_count(&accountant, selection.counts->pdata[i]);
    close_books(&accountant);
    return costs;
}

void costs_free(Costs *costs)
{
    if (!costs)
        return;
    g_ptr_array_unref(costs->functions);
    g_array_unref(costs->strays);
    g_free(costs->totals);
    g_free(costs);
}
