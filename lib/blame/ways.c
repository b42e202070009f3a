#include "blame/ways.h"

#include "code/writers.h"
#include "image/ranges.h"

#include <string.h>

enum { MOST_GUESSED_CALLERS = 16, MOST_TAIL_CALLS = 16, FARTHEST_BASE = 15 };

/* A call, or a jump out of a function. An indirect call has the target zero. */
typedef struct {
    uint64_t target;
    Place from;
} Transfer;

/* A function that has samples, and an address that it calls or jumps to. */
typedef struct {
    uint64_t target;
    const Symbol *from;
} CallEdge;

struct WayFinder {
    const Profile *profile;
    Images *images;
    GArray *sampled;         /* the LocationIds that have samples; NULL until needed */
    GHashTable *by_function; /* Function to its Transfers, in order of target */
    GHashTable *by_image;    /* Image to its CallEdges, in order of target and then of function */
};

/* One question, and its answer so far. */
typedef struct {
    WayFinder *finder;
    Image *image;
    uint64_t address;
    Ways *ways;
} Search;

WayFinder *way_finder_new(const Profile *profile, Images *images)
{
    WayFinder *finder = g_new(WayFinder, 1);
    *finder = (WayFinder){
        .profile = profile,
        .images = images,
        .by_function = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .by_image = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    return finder;
}

void way_finder_free(WayFinder *finder)
{
    if (finder->sampled)
        g_array_unref(finder->sampled);
    g_hash_table_unref(finder->by_function);
    g_hash_table_unref(finder->by_image);
    g_free(finder);
}

/* The start of a symbol's code. It has no function if there is no code to be had. */
static Place start_of(Image *image, const Symbol *symbol)
{
    const Function *function = symbol ? image_function(image, symbol) : NULL;
    return (Place){symbol, function && function->count ? function : NULL, 0};
}

static Place other_part(Image *image, Place place)
{
    return start_of(image, image_other_part(image, place.symbol));
}

static bool is_cold(Image *image, const Symbol *symbol)
{
    return strstr(symbol->name, ".cold") && image_other_part(image, symbol);
}

bool place_is_entry(Image *image, Place place)
{
    return (place.index == 0 || place.index == place.function->local_entry) &&
           function_address(place.function, 0) == place.symbol->address &&
           !is_cold(image, place.symbol);
}

static void add_way(Ways *ways, Place place)
{
    for (uint32_t i = 0; i < ways->count; i++)
        if (ways->places[i].index == place.index && ways->places[i].function == place.function)
            return;
    if (ways->count == MOST_WAYS)
        ways->overflowed = true;
    else
        ways->places[ways->count++] = place;
}

static void add_ways(Ways *ways, Place function, Indexes indexes)
{
    for (uint32_t i = 0; i < indexes.count && !ways->overflowed; i++)
        add_way(ways, place_beside(function, indexes_at(indexes, i)));
}

static void add_doubt(Ways *ways, const char *doubt)
{
    if (!ways->doubt)
        ways->doubt = doubt;
}

static int compare_transfers(const void *left, const void *right)
{
    const Transfer *a = left, *b = right;
    if (a->target != b->target)
        return a->target < b->target ? -1 : 1;
    return (a->from.index > b->from.index) - (a->from.index < b->from.index);
}

static void append_transfers(GArray *transfers, Place place)
{
    uint32_t count;
    const Exit *calls = function_calls(place.function, &count);
    for (uint32_t i = 0; i < count; i++)
        g_array_append_val(transfers,
                           ((Transfer){calls[i].target, place_beside(place, calls[i].from)}));
    const Exit *exits = function_exits(place.function, &count);
    for (uint32_t i = 0; i < count; i++)
        if (exits[i].target)
            g_array_append_val(transfers,
                               ((Transfer){exits[i].target, place_beside(place, exits[i].from)}));
}

static const GArray *function_transfers(WayFinder *finder, Place place)
{
    GArray *transfers = g_hash_table_lookup(finder->by_function, place.function);
    if (!transfers) {
        transfers = g_array_new(false, false, sizeof(Transfer));
        append_transfers(transfers, place);
        g_array_sort(transfers, compare_transfers);
        g_hash_table_insert(finder->by_function, (void *)place.function, transfers);
    }
    return transfers;
}

/* A sealed profile has its counts in order of location. */
static const GArray *sampled_locations(WayFinder *finder)
{
    if (!finder->sampled) {
        finder->sampled = g_array_new(false, false, sizeof(LocationId));
        for (uint32_t i = 0, last = 0; i < finder->profile->counts.count; i++) {
            LocationId location = profile_count(finder->profile, i)->key.location;
            if (location != last)
                g_array_append_val(finder->sampled, location);
            last = location;
        }
    }
    return finder->sampled;
}

/* An image's functions that have samples, by address: each is an edge to its own start. */
static GArray *sampled_functions(WayFinder *finder, Image *image)
{
    const GArray *sampled = sampled_locations(finder);
    GArray *functions = g_array_new(false, false, sizeof(CallEdge));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    ModuleId module = image_module(image);
    for (guint i = 0; i < sampled->len; i++) {
        LocationId location = g_array_index(sampled, LocationId, i);
        if (profile_location(finder->profile, location)->module != module)
            continue;
        const Symbol *symbol = images_site(finder->images, location)->symbol;
        if (symbol && g_hash_table_add(seen, (void *)symbol))
            g_array_append_vals(functions, &(CallEdge){symbol->address, symbol}, 1);
    }
    sort_by_address(functions);
    return functions;
}

static void append_edges(GArray *edges, Image *image, const Symbol *from)
{
    Place place = start_of(image, from);
    g_autoptr(GArray) transfers = g_array_new(false, false, sizeof(Transfer));
    if (place.function)
        append_transfers(transfers, place);
    for (guint i = 0; i < transfers->len; i++)
        g_array_append_val(edges, ((CallEdge){g_array_index(transfers, Transfer, i).target, from}));
}

static GArray *sampled_edges(WayFinder *finder, Image *image)
{
    GArray *edges = g_hash_table_lookup(finder->by_image, image);
    if (!edges) {
        edges = g_array_new(false, false, sizeof(CallEdge));
        g_autoptr(GArray) functions = sampled_functions(finder, image);
        for (guint i = 0; i < functions->len; i++)
            append_edges(edges, image, g_array_index(functions, CallEdge, i).from);
        sort_by_address(edges);
        g_hash_table_insert(finder->by_image, image, edges);
    }
    return edges;
}

/* Adds the transfers that go to `target`, and tells whether there were any. */
static bool add_transfers(Ways *ways, const GArray *transfers, uint64_t target)
{
    const Transfer *all = (const Transfer *)(void *)transfers->data;
    uint32_t first = 0;
    for (uint32_t end = transfers->len; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (all[middle].target < target)
            first = middle + 1;
        else
            end = middle;
    }
    uint32_t at = first;
    for (; at < transfers->len && all[at].target == target && !ways->overflowed; at++)
        add_way(ways, all[at].from);
    return at > first;
}

/* Adds the transfers that come here from functions that have samples, if those are few. */
static void add_sampled_transfers(const Search *search)
{
    GArray *edges = sampled_edges(search->finder, search->image);
    const Symbol *callers[MOST_GUESSED_CALLERS];
    size_t count = 0;
    for (guint i = first_from_address(edges, search->address); i < edges->len; i++) {
        const CallEdge *edge = &g_array_index(edges, CallEdge, i);
        if (edge->target != search->address)
            break;
        if (count > 0 && callers[count - 1] == edge->from)
            continue;
        if (count == MOST_GUESSED_CALLERS) {
            search->ways->overflowed = true;
            return;
        }
        callers[count++] = edge->from;
    }
    for (size_t i = 0; i < count; i++) {
        Place place = start_of(search->image, callers[i]);
        if (place.function)
            add_transfers(search->ways, function_transfers(search->finder, place), search->address);
    }
}

/* The functions that a call may return from. */
typedef struct {
    const Symbol *symbols[MOST_TAIL_CALLS];
    uint32_t count;
    bool is_complete;
} Callees;

/* With NULL, or one too many, the list is no longer complete. */
static void callees_add(Callees *callees, const Symbol *symbol)
{
    for (uint32_t i = 0; i < callees->count; i++)
        if (callees->symbols[i] == symbol)
            return;
    if (symbol && callees->count < MOST_TAIL_CALLS)
        callees->symbols[callees->count++] = symbol;
    else
        callees->is_complete = false;
}

/* A jump table leaves its function only for the cold part, which is ignored if it has no name. */
static void add_exit(Callees *callees, Image *image, Place from, Exit exit)
{
    const Symbol *symbol = image_symbol_at(image, exit.target);
    if (!(function_instruction(from.function, exit.from)->traits & TRAIT_INDIRECT) ||
        symbol == image_other_part(image, from.symbol))
        callees_add(callees, symbol);
    else
        callees->is_complete &= symbol && symbol->is_unnamed;
}

/* The callee's returns, with those of its cold part and of whatever it calls last. */
static void add_returns(const Search *search, Place call)
{
    uint64_t target = place_instruction(call)->target;
    Callees callees = {.is_complete = true};
    callees_add(&callees, target ? image_symbol_at(search->image, target) : NULL);
    for (uint32_t i = 0; i < callees.count; i++) {
        Place callee = start_of(search->image, callees.symbols[i]);
        if (!callee.function || function_blind_jumps(callee.function).count)
            callees.is_complete = false;
        if (!callee.function)
            continue;
        add_ways(search->ways, callee, function_returns(callee.function));
        uint32_t count;
        const Exit *exits = function_exits(callee.function, &count);
        callees.is_complete &= count <= MOST_WAYS;
        for (uint32_t e = 0; e < MIN(count, MOST_WAYS); e++)
            add_exit(&callees, search->image, callee, exits[e]);
    }
    if (!callees.is_complete) {
        search->ways->opaque_call = call;
        add_doubt(search->ways, "it follows a call whose return is not in view");
    }
}

static void add_predecessors(const Search *search, Place place)
{
    Indexes before = function_predecessors(place.function, place.index);
    for (uint32_t i = 0; i < before.count && !search->ways->overflowed; i++) {
        Place from = place_beside(place, indexes_at(before, i));
        const Instruction *instruction = place_instruction(from);
        if (instruction->flow == FLOW_UNKNOWN)
            add_doubt(search->ways, "the bytes before it could not be decoded");
        else if (instruction->flow == FLOW_CALL && instruction->target != search->address)
            add_returns(search, from);
        else
            add_way(search->ways, from);
    }
}

/* The sample came from somewhere in `symbol`: by a direct call or jump if there is one. */
static bool add_ways_from(const Search *search, const Symbol *symbol, bool may_call)
{
    Place parts[2] = {start_of(search->image, symbol)};
    if (!parts[0].function)
        return false;
    parts[1] = other_part(search->image, parts[0]);
    bool found = false;
    for (int i = 0; i < 2 && parts[i].function; i++)
        found |= add_transfers(search->ways, function_transfers(search->finder, parts[i]),
                               search->address);
    if (found)
        return true;

    uint32_t before = search->ways->count;
    for (int i = 0; i < 2 && parts[i].function; i++) {
        add_ways(search->ways, parts[i], function_blind_jumps(parts[i].function));
        if (may_call)
            add_transfers(search->ways, function_transfers(search->finder, parts[i]), 0);
    }
    if (search->ways->count == before)
        return false;
    add_doubt(search->ways, "the indirect call or jump that led here is a guess");
    return true;
}

static bool add_recorded_caller(const Search *search, const Caller *caller)
{
    if (!caller->return_address)
        return add_ways_from(search, caller->symbol, true);
    Place place = start_of(search->image, caller->symbol);
    const Instruction *call =
        place.function ? function_instruction_at(place.function, caller->return_address - 1) : NULL;
    if (!call || call->flow != FLOW_CALL)
        return false;
    if (call->target && call->target != search->address)
        return add_ways_from(search, image_symbol_at(search->image, call->target),
                             caller->may_be_hidden);
    if (!call->target && caller->may_be_hidden)
        return false;
    add_way(search->ways, place_beside(place, call->index));
    return true;
}

static void add_callers(const Search *search, const Caller *caller)
{
    if (caller->is_elsewhere && !caller->may_be_hidden) {
        add_doubt(search->ways, "it was called from another image");
    } else if (!caller->symbol || !add_recorded_caller(search, caller)) {
        add_sampled_transfers(search);
        add_doubt(search->ways, "its caller is not known from the stack");
    }
}

/* Code that nothing in its function is known to lead to. */
static void add_guesses(const Search *search, Place place, Place other)
{
    add_ways(search->ways, place, function_blind_jumps(place.function));
    if (other.function)
        add_ways(search->ways, other, function_blind_jumps(other.function));
    if (search->ways->count)
        add_doubt(search->ways, "the indirect call or jump that led here is a guess");
    else
        add_sampled_transfers(search);
    add_doubt(search->ways, "what ran before it is unknown");
}

void find_ways(WayFinder *finder, Image *image, Place place, const Caller *caller, Ways *ways)
{
    ways->count = 0;
    ways->overflowed = false;
    ways->doubt = NULL;
    ways->opaque_call = (Place){0};
    if (place_instruction(place)->after_gap && !place_is_entry(image, place)) {
        add_doubt(ways, "the listing leaves out what comes before it");
        return;
    }

    Search search = {finder, image, place_instruction(place)->address, ways};
    add_predecessors(&search, place);
    Place other = other_part(image, place);
    if (other.function)
        add_transfers(ways, function_transfers(finder, other), search.address);

    if (!place_is_entry(image, place)) {
        if (!ways->count && !ways->doubt)
            add_guesses(&search, place, other);
    } else if (caller) {
        add_callers(&search, caller);
    }
}

/* A cold part runs in the frame that its hot part has set up. */
static const Function *frame_owner(Image *image, Place place)
{
    const Function *hot = is_cold(image, place.symbol) ? other_part(image, place).function : NULL;
    return hot ?: place.function;
}

/* The base may be a copy of another register, or a computed address, so it is followed back. */
Area place_area(Image *image, Place place)
{
    const MachineFacts *facts = machine_facts(place.function->machine);
    const Function *owner = frame_owner(image, place);
    const MemoryOperand *memory = &place_instruction(place)->memory;
    g_auto(WriterSearch) search;
    writer_search_init(&search, place.function, FARTHEST_BASE);
    search.stops_at_joins = true;
    LastWrite writer = {place.index};
    for (Register base = memory->base;;) {
        if (base == NO_REGISTER || base == facts->table_pointer || base == facts->thread_pointer)
            return memory->index == NO_REGISTER ? AREA_GLOBAL : AREA_POINTER;
        if (function_is_frame_base(owner, base))
            return AREA_STACK;
        writer_search_ask(&search, writer.index, storage_register(base));
        if (!writer_search_next(&search, &writer))
            return AREA_POINTER;
        const Effect *effect = &function_instruction(place.function, writer.index)->effect;
        if (effect->kind != EFFECT_SUM || effect->destination != base ||
            effect->other != NO_REGISTER)
            return AREA_POINTER;
        base = effect->source;
    }
}
