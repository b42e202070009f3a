#include "analysis/top_stalls.h"

#include "base/compare.h"

/* The first guess is that the heaviest stalls lie in so many times as many functions. */
enum { FUNCTIONS_A_STALL = 4 };

/* By name, as rows are. A function and its cold part count as one. */
typedef struct {
    const char *name;
    double own;     /* the period of its samples */
    double arrived; /* that which its stalls are known to have */
} Weight;

typedef struct {
    Analysis *analysis;
    Interner weights;
    uint32_t *by_location; /* the index of each one's Weight, plus one; zero if it has no samples */
    bool *is_chosen;       /* by location */
} Pruning;

/* Other events skid further, and the note on false sharing adds up all stalls. */
static bool find_only_event(const Profile *profile, const Query *query, EventId *only)
{
    unsigned count = 0;
    for (EventId id = 0; id < profile->events->len; id++) {
        EventKind kind = profile_event(profile, id)->kind;
        if (kind == EVENT_TIME)
            *only = id;
        count += kind == EVENT_TIME ? 1 : kind == EVENT_WAIT || kind == EVENT_NOT_MEMORY ? 0 : 2;
    }
    return count == 1 && !query->with_inlined && !profile_has_data_addresses(profile);
}

static uint32_t weight_of(Pruning *pruning, Image *image, const Symbol *symbol, const char *name)
{
    const Symbol *other = symbol ? image_other_part(image, symbol) : NULL;
    if (other && strlen(other->name) < strlen(symbol->name))
        name = other->name;
    name = string_pool_keep(pruning->analysis->strings, name);
    return interner_add(&pruning->weights, &name, sizeof name);
}

static Weight *weight_at(const Pruning *pruning, uint32_t index)
{
    return interner_item(&pruning->weights, index);
}

static void pruning_init(Pruning *pruning, Analysis *analysis, EventId event)
{
    const Profile *profile = analysis->profile;
    *pruning = (Pruning){analysis, .by_location = g_new0(uint32_t, profile->locations.count),
                         g_new0(bool, profile->locations.count)};
    interner_init(&pruning->weights, sizeof(const char *), sizeof(Weight));
    const Site *last = NULL;
    for (uint32_t i = 0, index = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        if (count->key.event != event)
            continue;
        const Site *site = images_site(analysis->images, count->key.location);
        if (!last || site->name != last->name)
            index = weight_of(pruning, site->image, site->symbol, site->name);
        last = site;
        pruning->by_location[count->key.location] = index + 1;
        weight_at(pruning, index)->own += (double)count->amount.period;
    }
}

static void pruning_clear(Pruning *pruning)
{
    interner_clear(&pruning->weights);
    g_free(pruning->by_location);
    g_free(pruning->is_chosen);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pruning, pruning_clear)

/* Chooses the functions that may have a stall of so much. False if there is no new one. */
static bool choose_from(Pruning *pruning, double least)
{
    bool has_more = false;
    for (LocationId id = 0; id < pruning->analysis->profile->locations.count; id++) {
        const Weight *weight =
            pruning->by_location[id] ? weight_at(pruning, pruning->by_location[id] - 1) : NULL;
        if (weight && !pruning->is_chosen[id] &&
            weight->own + weight->arrived >= least * (1 - 1e-9))
            has_more = pruning->is_chosen[id] = true;
    }
    return has_more;
}

static int compare_weights(const void *left, const void *right)
{
    const Weight *a = left, *b = right;
    return COMPARE(b->own, a->own);
}

/* That of the function of a rank, counted from one; zero if there are fewer. */
static double weight_by_rank(const Pruning *pruning, size_t rank)
{
    g_autoptr(GArray) list =
        interner_list(&pruning->weights, g_array_new(FALSE, FALSE, sizeof(Weight)));
    g_array_sort(list, compare_weights);
    return rank <= list->len ? g_array_index(list, Weight, rank - 1).own : 0;
}

/* That of an event's group of a rank, likewise. */
static double period_by_rank(const Groups *groups, EventId event, size_t rank)
{
    for (guint i = 0; i < groups->groups->len; i++)
        if (groups_at(groups, i)->event == event && --rank == 0)
            return sum_value(groups_at(groups, i)->period);
    return 0;
}

static void note_arrivals(Pruning *pruning, const Groups *stalls)
{
    for (guint i = 0; i < stalls->groups->len; i++) {
        const Group *stall = groups_at(stalls, i);
        const Symbol *symbol = stall->heaviest.suspect->symbol;
        Image *image = portion_site(pruning->analysis, &stall->heaviest)->image;
        weight_at(pruning, weight_of(pruning, image, symbol, symbol->name))->arrived +=
            sum_value(stall->period);
    }
}

Groups *top_stalls(Analysis *analysis, const Query *query, size_t count, GError **error)
{
    static const char *const keys[] = {"stall", NULL};
    Query stalls = *query;
    stalls.filters.only_stalls = true;
    EventId event;
    if (count > analysis->profile->locations.count ||
        !find_only_event(analysis->profile, query, &event))
        return groups_by(analysis, &stalls, keys, error);
    g_auto(Pruning) pruning;
    pruning_init(&pruning, analysis, event);
    stalls.filters.locations = pruning.is_chosen;
    for (LocationId id = 0; id < analysis->profile->locations.count; id++)
        pruning.is_chosen[id] =
            pruning.by_location[id] && blame_may_leave_function(analysis->blame, id);
    choose_from(&pruning, weight_by_rank(&pruning, FUNCTIONS_A_STALL * count));
    g_autoptr(Groups) first = groups_by(analysis, &stalls, keys, error);
    if (!first)
        return NULL;
    note_arrivals(&pruning, first);
    return choose_from(&pruning, period_by_rank(first, event, count))
               ? groups_by(analysis, &stalls, keys, error)
               : g_steal_pointer(&first);
}

Groups *stalls_of_top_functions(Analysis *analysis, const Query *query, const Groups *functions,
                                size_t count, GError **error)
{
    static const char *const keys[] = {"image", "symbol", "stall", NULL};
    Query stalls = *query;
    stalls.raw = stalls.filters.only_stalls = true;
    EventId event;
    if (!find_only_event(analysis->profile, query, &event))
        return groups_by(analysis, &stalls, keys, error);
    g_auto(Pruning) pruning;
    pruning_init(&pruning, analysis, event);
    stalls.filters.locations = pruning.is_chosen;
    choose_from(&pruning, period_by_rank(functions, event, count));
    return groups_by(analysis, &stalls, keys, error);
}
