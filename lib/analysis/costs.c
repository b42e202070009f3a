#include "analysis/costs.h"

#include "analysis/functions.h"
#include "events/twins.h"

typedef struct {
    uint64_t symbol;
    uint64_t event;
    FunctionCost *cost; /* NULL if it is not wanted, or has no code */
    bool is_looked_up;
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

/* The period that a text gives a function without saying where in it. */
typedef struct {
    EventId event;
    ModuleId module;
    uint64_t name;
    uint64_t period;
} Unplaced;

typedef struct {
    Analysis *analysis;
    const Query *query;
    Costs *costs;
    Interner functions;
    Interner links;
    Interner suspects;
    Interner strays;
    Interner unplaced;
} Builder;

static void function_cost_free(void *data)
{
    FunctionCost *cost = data;
    g_array_unref(cost->portions);
    g_array_unref(cost->links);
    g_free(cost->costs);
    g_free(cost);
}

static FunctionCost *cost_of(Builder *builder, const SampleKey *sample, const Symbol *symbol)
{
    KnownFunction key = {(uintptr_t)symbol, sample->event};
    KnownFunction *known = interner_get(&builder->functions, &key, offsetof(KnownFunction, cost));
    if (known->is_looked_up)
        return known->cost;
    known->is_looked_up = true;
    const Site *site = images_site(builder->analysis->images, sample->location);
    const char *name = symbol == site->symbol && site->name ? site->name : symbol->name;
    const Function *function =
        query_wants_function(builder->query, name) ? image_function(site->image, symbol) : NULL;
    if (!function)
        return NULL;
    known->cost = g_new(FunctionCost, 1);
    *known->cost = (FunctionCost){
        .event = sample->event,
        .module = profile_location(builder->analysis->profile, sample->location)->module,
        .image = site->image,
        .symbol = symbol,
        .function = function,
        .costs = g_new0(InstructionCost, function->count),
        .name = name,
        .links = g_array_new(FALSE, FALSE, sizeof(Link)),
        .portions = g_array_new(FALSE, FALSE, sizeof(Portion)),
    };
    g_ptr_array_add(builder->costs->functions, known->cost);
    return known->cost;
}

static void add_link(Builder *builder, FunctionCost *cost, const Instruction *sampled,
                     const Suspect *suspect, double period)
{
    KnownLink key = {(uintptr_t)cost, (uintptr_t)sampled, (uintptr_t)suspect->instruction};
    KnownLink *known = interner_get(&builder->links, &key, offsetof(KnownLink, index));
    if (!known->index) {
        g_array_append_vals(cost->links, &(Link){sampled, suspect->instruction, suspect->symbol},
                            1);
        known->index = cost->links->len;
    }
    Link *link = &g_array_index(cost->links, Link, known->index - 1);
    link->period += period;
    link->is_stall |= suspect->kind != KIND_OTHER;
}

static double *period_from(Builder *builder, const InstructionCost *cost, const Suspect *suspect)
{
    KnownSuspect key = {(uintptr_t)cost, (uintptr_t)suspect};
    return &((KnownSuspect *)interner_get(&builder->suspects, &key, offsetof(KnownSuspect, period)))
                ->period;
}

static void add_blame(Builder *builder, const Count *count, const Suspect *suspect)
{
    FunctionCost *function = cost_of(builder, &count->key, suspect->symbol);
    if (!function)
        return;
    InstructionCost *cost = &function->costs[suspect->instruction->index];
    g_array_append_vals(function->portions, &(Portion){count, suspect}, 1);
    sum_add_share(&cost->blamed_samples, count->amount.samples, suspect->share);
    sum_add_share(&cost->blamed_period, count->amount.period, suspect->share);
    sum_add_share(&function->blamed_period, count->amount.period, suspect->share);
    double brought = *period_from(builder, cost, suspect) +=
        (double)count->amount.period * suspect->share;
    if (!cost->suspect || brought > *period_from(builder, cost, cost->suspect))
        cost->suspect = suspect;
}

static uint64_t *unplaced_in(Builder *builder, EventId event, ModuleId module, const char *name)
{
    Unplaced key = {event, module, string_pool_id(builder->analysis->strings, name)};
    return &((Unplaced *)interner_get(&builder->unplaced, &key, offsetof(Unplaced, period)))
                ->period;
}

static void add_stray(Builder *builder, const Count *count, const Site *site)
{
    const Location *location = profile_location(builder->analysis->profile, count->key.location);
    bool has_address = site->has_address && (location->flags & LOCATION_POSITIONED);
    if (!query_wants_function(builder->query, site->name))
        return;
    if (has_address) {
        StrayCost key = {count->key.event, count->key.location};
        amount_add(&((StrayCost *)interner_get(&builder->strays, &key, offsetof(StrayCost, amount)))
                        ->amount,
                   count->amount);
    } else if (site->name) {
        *unplaced_in(builder, count->key.event, location->module, site->name) +=
            count->amount.period;
    }
}

static void add_count(Builder *builder, const Count *count)
{
    const Site *site = images_site(builder->analysis->images, count->key.location);
    FunctionCost *cost =
        site->symbol && site->has_address ? cost_of(builder, &count->key, site->symbol) : NULL;
    const Instruction *sampled =
        cost ? function_instruction_at(cost->function, site->address) : NULL;
    if (sampled) {
        amount_add(&cost->raw, count->amount);
        amount_add(&cost->costs[sampled->index].raw, count->amount);
    } else {
        add_stray(builder, count, site);
    }
    if (!cost && blame_stays_with_symbol(builder->analysis->blame, &count->key))
        return;
    Suspects suspects = blame_sample(builder->analysis->blame, &count->key);
    for (uint32_t i = 0; i < suspects.count; i++) {
        const Suspect *suspect = &suspects.suspects[i];
        add_blame(builder, count, suspect);
        if (sampled && suspect->instruction != sampled)
            add_link(builder, cost, sampled, suspect,
                     (double)count->amount.period * suspect->share);
    }
}

/* A function, with its period on all kinds of core. */
typedef struct {
    uint64_t symbol;
    uint64_t first_twin;
    uint64_t period;
} Joint;

typedef struct {
    Twins twins;
    Interner joints;
} Ranking;

static Joint *joint_of(Ranking *ranking, const FunctionCost *cost)
{
    Joint key = {(uintptr_t)cost->symbol, ranking->twins.firsts[cost->event]};
    return interner_get(&ranking->joints, &key, offsetof(Joint, period));
}

static uint64_t period_of(const FunctionCost *cost)
{
    return cost->raw.period + cost->unplaced;
}

static int compare_functions(const void *left, const void *right, void *ranking)
{
    const FunctionCost *a = *(FunctionCost *const *)left, *b = *(FunctionCost *const *)right;
    Joint here = *joint_of(ranking, a), there = *joint_of(ranking, b);
    if (here.first_twin != there.first_twin)
        return here.first_twin < there.first_twin ? -1 : 1;
    if (here.period != there.period)
        return here.period > there.period ? -1 : 1;
    if (a->symbol == b->symbol)
        return (period_of(a) < period_of(b)) - (period_of(a) > period_of(b));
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
        return a->sampled->index < b->sampled->index ? -1 : 1;
    return (a->blamed->address > b->blamed->address) - (a->blamed->address < b->blamed->address);
}

static void rank_functions(Costs *costs, const Profile *profile)
{
    Ranking ranking = {twins_find(profile, NULL)};
    interner_init(&ranking.joints, offsetof(Joint, period), sizeof(Joint));
    FunctionCost **list = (FunctionCost **)costs->functions->pdata;
    for (guint i = 0; i < costs->functions->len; i++)
        joint_of(&ranking, list[i])->period += period_of(list[i]);
    g_ptr_array_sort_with_data(costs->functions, compare_functions, &ranking);
    const EventId *firsts = ranking.twins.firsts;
    for (guint i = 1; i < costs->functions->len; i++)
        if (firsts[list[i - 1]->event] == firsts[list[i]->event])
            list[i]->rank = list[i - 1]->rank + (list[i - 1]->symbol != list[i]->symbol);
    interner_clear(&ranking.joints);
    twins_clear(&ranking.twins);
}

static void finish(Builder *builder)
{
    Costs *costs = builder->costs;
    for (guint i = 0; i < costs->functions->len; i++) {
        FunctionCost *cost = costs->functions->pdata[i];
        cost->unplaced = *unplaced_in(builder, cost->event, cost->module, cost->name);
        g_array_sort(cost->links, compare_links);
    }
    rank_functions(costs, builder->analysis->profile);
    interner_list(&builder->strays, costs->strays);
    g_array_sort_with_data(costs->strays, compare_strays, (void *)builder->analysis->profile);
    interner_clear(&builder->unplaced);
    interner_clear(&builder->strays);
    interner_clear(&builder->suspects);
    interner_clear(&builder->links);
    interner_clear(&builder->functions);
}

Costs *costs_new(Analysis *analysis, const Query *query, GError **error)
{
    g_auto(Selection) selection = {0};
    if (!selection_init(&selection, analysis, query, error))
        return NULL;
    if (query->functions && !selection_narrow_to_functions(&selection, query, error))
        return NULL;
    G_GNUC_UNUSED g_autoptr(Decoding) decoding = selection_decode_ahead(&selection);

    Costs *costs = g_new(Costs, 1);
    *costs =
        (Costs){g_ptr_array_new_with_free_func(function_cost_free),
                g_array_new(FALSE, FALSE, sizeof(StrayCost)), g_steal_pointer(&selection.totals)};
    Builder builder = {analysis, query, costs};
    interner_init(&builder.unplaced, offsetof(Unplaced, period), sizeof(Unplaced));
    interner_init(&builder.functions, offsetof(KnownFunction, cost), sizeof(KnownFunction));
    interner_init(&builder.links, offsetof(KnownLink, index), sizeof(KnownLink));
    interner_init(&builder.suspects, offsetof(KnownSuspect, period), sizeof(KnownSuspect));
    interner_init(&builder.strays, offsetof(StrayCost, amount), sizeof(StrayCost));
    for (guint i = 0; i < selection.counts->len; i++)
        add_count(&builder, selection.counts->pdata[i]);
    finish(&builder);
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
