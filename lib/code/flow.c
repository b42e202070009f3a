/*
 * The flow graph of a function, instruction by instruction. Most instructions only lead to the
 * next, which is a bit in their outline. Edges are listed for jumps and for their targets, when
 * they are first asked for: of most functions, nobody does.
 */
#include "code/function.h"

/* Edges in order of one end and then of the other. */
typedef struct {
    uint32_t *ends;
    uint32_t *neighbours;
    uint32_t count;
} Adjacency;

typedef struct {
    uint32_t from;
    uint32_t to;
} Edge;

struct FlowGraph {
    GArray *jumps; /* Edge, in order of their starts; NULL once they are in the two lists */
    Adjacency predecessors;
    Adjacency successors;
    GArray *returns;     /* uint32_t */
    GArray *blind_jumps; /* uint32_t */
    GArray *exits;       /* Exit */
    GArray *calls;       /* Exit */
    uint64_t *merges;
};

/* Finds where jumps lead within the function. */
typedef struct {
    Function *function;
    FlowGraph *graph;
    uint32_t *by_offset; /* the index of the instruction that starts there, or zero */
    size_t size;
} Jumps;

static void add_jump(Jumps *jumps, uint32_t from, uint64_t target)
{
    uint64_t offset = target - jumps->function->address;
    uint32_t known = offset < jumps->size ? jumps->by_offset[offset] : 0;
    Edge edge = {from, known ?: function_index_at(jumps->function, target)};
    if (edge.to == jumps->function->count) {
        g_array_append_val(jumps->graph->exits, ((Exit){target, from}));
        return;
    }
    jumps->function->outlines[edge.to].is_target = true;
    g_array_append_val(jumps->graph->jumps, edge);
}

static bool has_trait(const Function *function, uint32_t index, Traits trait)
{
    const Instruction *instruction = function_uncommon(function, index);
    return instruction && instruction->traits & trait;
}

static bool follows_gap(const Function *function, uint32_t index)
{
    return !function->bytes && function_instruction(function, index)->after_gap;
}

static bool is_jump(const Function *function, uint32_t index)
{
    return function_flow(function, index) == FLOW_JUMP ||
           function_flow(function, index) == FLOW_BRANCH;
}

static void add_call(Jumps *jumps, uint32_t from)
{
    Exit call = {function_target(jumps->function, from), from};
    if (call.target || has_trait(jumps->function, from, TRAIT_INDIRECT))
        g_array_append_val(jumps->graph->calls, call);
}

static void find_jumps(Jumps *jumps, const GArray *table_entries)
{
    const Function *function = jumps->function;
    const Exit *entries = (const Exit *)(void *)table_entries->data;
    for (uint32_t i = 0, entry = 0; i < function->count; i++) {
        if (function_flow(function, i) == FLOW_NEXT)
            continue;
        if (function_flow(function, i) == FLOW_CALL)
            add_call(jumps, i);
        if (has_trait(function, i, TRAIT_RETURNS))
            g_array_append_val(jumps->graph->returns, i);
        else if (!is_jump(function, i))
            continue;
        else if (!has_trait(function, i, TRAIT_INDIRECT) || function_target(function, i))
            add_jump(jumps, i, function_target(function, i));
        else if (entry == table_entries->len || entries[entry].from != i)
            g_array_append_val(jumps->graph->blind_jumps, i);
        for (; entry < table_entries->len && entries[entry].from == i; entry++)
            add_jump(jumps, i, entries[entry].target);
    }
}

static void find_fall_throughs(Function *function)
{
    enum { ENDS = 1 << FLOW_JUMP | 1 << FLOW_RETURN | 1 << FLOW_STOP };
    bool falls = true;
    for (uint32_t i = 0; i + 1 < function->count; i++) {
        Outline *outline = &function->outlines[i];
        bool is_reached = falls | outline->is_target | follows_gap(function, i);
        falls = !(ENDS >> outline->flow & 1) & !follows_gap(function, i + 1);
        if (!is_reached && (has_trait(function, i, TRAIT_PADDING) || outline->flow == FLOW_UNKNOWN))
            falls = false;
        outline->falls_through = falls;
    }
}

static Adjacency adjacency_new(size_t most_edges)
{
    uint32_t *ends = g_new(uint32_t, 2 * most_edges + 1);
    return (Adjacency){ends, ends + most_edges};
}

/* Edges come in order, and one that equals the last is left out. */
static void adjacency_add(Adjacency *list, uint32_t end, uint32_t neighbour)
{
    uint32_t count = list->count;
    if (count && list->ends[count - 1] == end && list->neighbours[count - 1] == neighbour)
        return;
    list->ends[count] = end;
    list->neighbours[list->count++] = neighbour;
}

/* The edges that leave a jump or reach a target: its jumps, merged with its fall-through. */
static Adjacency find_successors(const Function *function, const GArray *jumps)
{
    const Edge *edges = (const Edge *)(void *)jumps->data;
    Adjacency next = adjacency_new(3 * (size_t)jumps->len);
    for (uint32_t i = 0, edge = 0; i < function->count; i++) {
        const Outline *outline = &function->outlines[i];
        bool has_jumps = edge < jumps->len && edges[edge].from == i;
        bool is_pending = outline->falls_through && (has_jumps || outline[1].is_target);
        for (; edge < jumps->len && edges[edge].from == i; edge++) {
            if (is_pending && edges[edge].to > i)
                adjacency_add(&next, i, i + 1);
            is_pending &= edges[edge].to <= i;
            adjacency_add(&next, i, edges[edge].to);
        }
        if (is_pending)
            adjacency_add(&next, i, i + 1);
    }
    return next;
}

/* The edges that reach a target, turned round. */
static Adjacency reversed(const Function *function, Adjacency forward)
{
    g_autofree uint32_t *next = g_new0(uint32_t, (size_t)function->count + 1);
    for (uint32_t edge = 0; edge < forward.count; edge++)
        next[forward.neighbours[edge] + 1] +=
            function->outlines[forward.neighbours[edge]].is_target;
    for (uint32_t i = 0; i < function->count; i++)
        next[i + 1] += next[i];
    Adjacency back = adjacency_new(next[function->count]);
    back.count = next[function->count];
    for (uint32_t edge = 0; edge < forward.count; edge++) {
        uint32_t to = forward.neighbours[edge];
        if (!function->outlines[to].is_target)
            continue;
        back.ends[next[to]] = to;
        back.neighbours[next[to]++] = forward.ends[edge];
    }
    return back;
}

/* Gives back the room that a list has not used. */
static Adjacency shrunk(Adjacency list)
{
    memmove(list.ends + list.count, list.neighbours, list.count * sizeof(uint32_t));
    uint32_t *ends = g_renew(uint32_t, list.ends, 2 * (size_t)list.count + 1);
    return (Adjacency){ends, ends + list.count, list.count};
}

static int compare_exits(const void *left, const void *right)
{
    const Exit *a = left, *b = right;
    if (a->target != b->target)
        return a->target < b->target ? -1 : 1;
    return (a->from > b->from) - (a->from < b->from);
}

FlowGraph *flow_graph_new(Function *function, const GArray *table_entries)
{
    FlowGraph *graph = g_new(FlowGraph, 1);
    *graph = (FlowGraph){g_array_new(false, false, sizeof(Edge)),
                         .returns = g_array_new(false, false, sizeof(uint32_t)),
                         .blind_jumps = g_array_new(false, false, sizeof(uint32_t)),
                         .exits = g_array_new(false, false, sizeof(Exit)),
                         .calls = g_array_new(false, false, sizeof(Exit))};
    size_t size = function->bytes ? function->outlines[function->count - 1].offset + 1u : 0;
    g_autofree uint32_t *by_offset = g_new0(uint32_t, size);
    for (uint32_t i = 0; size && i < function->count; i++)
        by_offset[function->outlines[i].offset] = i;
    Jumps jumps = {function, graph, by_offset, size};
    find_jumps(&jumps, table_entries);
    g_array_sort(graph->exits, compare_exits);
    find_fall_throughs(function);
    return graph;
}

static const FlowGraph *graph_with_lists(const Function *function)
{
    FlowGraph *graph = function->graph;
    if (G_UNLIKELY(graph->jumps)) {
        graph->successors = shrunk(find_successors(function, graph->jumps));
        graph->predecessors = reversed(function, graph->successors);
        g_clear_pointer(&graph->jumps, g_array_unref);
    }
    return graph;
}

void flow_graph_free(FlowGraph *graph)
{
    g_clear_pointer(&graph->jumps, g_array_unref);
    g_free(graph->predecessors.ends);
    g_free(graph->successors.ends);
    g_array_unref(graph->returns);
    g_array_unref(graph->blind_jumps);
    g_array_unref(graph->exits);
    g_array_unref(graph->calls);
    g_free(graph->merges);
    g_free(graph);
}

/* How many of a list's edges are of instructions before `index`. */
static uint32_t edges_before(const Adjacency *list, uint32_t index)
{
    uint32_t low = 0;
    for (uint32_t left = list->count; left > 0; left /= 2)
        low += -(uint32_t)(list->ends[low + left / 2] < index) & (left - left / 2);
    return low;
}

static Indexes neighbours_of(const Adjacency *list, uint32_t index)
{
    uint32_t first = edges_before(list, index);
    return (Indexes){list->neighbours + first, edges_before(list, index + 1) - first};
}

static Indexes indexes_in(const GArray *array)
{
    return (Indexes){(const uint32_t *)(void *)array->data, array->len};
}

Indexes function_predecessors(const Function *function, uint32_t index)
{
    if (function->outlines[index].is_target)
        return neighbours_of(&graph_with_lists(function)->predecessors, index);
    return (Indexes){NULL, index && function->outlines[index - 1].falls_through, index - 1};
}

Indexes function_successors(const Function *function, uint32_t index)
{
    Indexes listed = is_jump(function, index)
                         ? neighbours_of(&graph_with_lists(function)->successors, index)
                         : (Indexes){0};
    return listed.count ? listed
                        : (Indexes){NULL, function->outlines[index].falls_through, index + 1};
}

Indexes function_returns(const Function *function)
{
    return indexes_in(function->graph->returns);
}

Indexes function_blind_jumps(const Function *function)
{
    return indexes_in(function->graph->blind_jumps);
}

const Exit *function_exits(const Function *function, uint32_t *count)
{
    *count = function->graph->exits->len;
    return (const Exit *)(void *)function->graph->exits->data;
}

const Exit *function_calls(const Function *function, uint32_t *count)
{
    *count = function->graph->calls->len;
    return (const Exit *)(void *)function->graph->calls->data;
}

uint64_t **function_merges(const Function *function)
{
    return &function->graph->merges;
}
