/* The flow graph of a function, instruction by instruction. */
#include "code/function.h"

/* The neighbours of instruction i are those from starts[i] up to starts[i + 1]. */
typedef struct {
    uint32_t *starts;
    uint32_t *neighbours;
} Adjacency;

struct FlowGraph {
    Adjacency predecessors;
    Adjacency successors;
    GArray *returns;     /* uint32_t */
    GArray *blind_jumps; /* uint32_t */
    GArray *exits;       /* Exit */
};

typedef struct {
    uint32_t from;
    uint32_t to;
} Edge;

/* Where jumps lead within the function, in order of the jumps. */
typedef struct {
    const Function *function;
    FlowGraph *graph;
    GArray *edges;
    bool *is_target;
} Jumps;

static void add_jump(Jumps *jumps, uint32_t from, uint64_t target)
{
    Edge edge = {from, function_index_at(jumps->function, target)};
    if (edge.to == jumps->function->count) {
        g_array_append_val(jumps->graph->exits, ((Exit){target, from}));
        return;
    }
    jumps->is_target[edge.to] = true;
    g_array_append_val(jumps->edges, edge);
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

static void find_jumps(Jumps *jumps, const GArray *table_entries)
{
    const Function *function = jumps->function;
    const Exit *entries = (const Exit *)(void *)table_entries->data;
    for (uint32_t i = 0, entry = 0; i < function->count; i++) {
        Flow flow = function_flow(function, i);
        if (flow == FLOW_NEXT)
            continue;
        if (has_trait(function, i, TRAIT_RETURNS))
            g_array_append_val(jumps->graph->returns, i);
        else if (flow != FLOW_JUMP && flow != FLOW_BRANCH)
            continue;
        else if (!has_trait(function, i, TRAIT_INDIRECT) || function_target(function, i))
            add_jump(jumps, i, function_target(function, i));
        else if (entry == table_entries->len || entries[entry].from != i)
            g_array_append_val(jumps->graph->blind_jumps, i);
        for (; entry < table_entries->len && entries[entry].from == i; entry++)
            add_jump(jumps, i, entries[entry].target);
    }
}

static bool falls_through(const Function *function, uint32_t index, bool is_reached)
{
    Flow flow = function_flow(function, index);
    if (index + 1 == function->count || follows_gap(function, index + 1))
        return false;
    if (flow == FLOW_JUMP || flow == FLOW_RETURN || flow == FLOW_STOP)
        return false;
    return is_reached || !(has_trait(function, index, TRAIT_PADDING) || flow == FLOW_UNKNOWN);
}

static Adjacency adjacency_new(uint32_t count, uint32_t most_edges)
{
    uint32_t *starts = g_new0(uint32_t, (size_t)count + 1 + most_edges);
    return (Adjacency){starts, starts + count + 1};
}

/* Merges each instruction's jumps, which are distinct and in order, with its fall-through. */
static Adjacency find_successors(const Jumps *jumps)
{
    const Function *function = jumps->function;
    const Edge *edges = (const Edge *)(void *)jumps->edges->data;
    Adjacency next = adjacency_new(function->count, function->count + jumps->edges->len);
    uint32_t used = 0, edge = 0;
    bool falls = true;
    for (uint32_t i = 0; i < function->count; i++) {
        falls =
            falls_through(function, i, falls || jumps->is_target[i] || follows_gap(function, i));
        bool is_pending = falls;
        for (; edge < jumps->edges->len && edges[edge].from == i; edge++) {
            uint32_t to = edges[edge].to;
            if (is_pending && to > i + 1)
                next.neighbours[used++] = i + 1;
            is_pending &= to <= i;
            if (used == next.starts[i] || next.neighbours[used - 1] != to)
                next.neighbours[used++] = to;
        }
        if (is_pending)
            next.neighbours[used++] = i + 1;
        next.starts[i + 1] = used;
    }
    return next;
}

static Adjacency reverse(Adjacency forward, uint32_t count)
{
    uint32_t edge_count = forward.starts[count];
    Adjacency back = adjacency_new(count, edge_count);
    for (uint32_t edge = 0; edge < edge_count; edge++)
        back.starts[forward.neighbours[edge]]++;
    for (uint32_t i = 0; i < count; i++)
        back.starts[i + 1] += back.starts[i];
    for (uint32_t from = count; from--;)
        for (uint32_t edge = forward.starts[from]; edge < forward.starts[from + 1]; edge++)
            back.neighbours[--back.starts[forward.neighbours[edge]]] = from;
    return back;
}

static int compare_exits(const void *left, const void *right)
{
    const Exit *a = left, *b = right;
    if (a->target != b->target)
        return a->target < b->target ? -1 : 1;
    return (a->from > b->from) - (a->from < b->from);
}

FlowGraph *flow_graph_new(const Function *function, const GArray *table_entries)
{
    FlowGraph *graph = g_new(FlowGraph, 1);
    graph->returns = g_array_new(false, false, sizeof(uint32_t));
    graph->blind_jumps = g_array_new(false, false, sizeof(uint32_t));
    graph->exits = g_array_new(false, false, sizeof(Exit));

    g_autoptr(GArray) edges = g_array_sized_new(false, false, sizeof(Edge), function->count / 4);
    g_autofree bool *is_target = g_new0(bool, function->count);
    Jumps jumps = {function, graph, edges, is_target};
    find_jumps(&jumps, table_entries);
    g_array_sort(graph->exits, compare_exits);
    graph->successors = find_successors(&jumps);
    graph->predecessors = reverse(graph->successors, function->count);
    return graph;
}

void flow_graph_free(FlowGraph *graph)
{
    g_free(graph->predecessors.starts);
    g_free(graph->successors.starts);
    g_array_unref(graph->returns);
    g_array_unref(graph->blind_jumps);
    g_array_unref(graph->exits);
    g_free(graph);
}

static Indexes neighbours_of(Adjacency adjacency, uint32_t index)
{
    uint32_t start = adjacency.starts[index];
    return (Indexes){adjacency.neighbours + start, adjacency.starts[index + 1] - start};
}

static Indexes indexes_in(const GArray *array)
{
    return (Indexes){(const uint32_t *)(void *)array->data, array->len};
}

Indexes function_predecessors(const Function *function, uint32_t index)
{
    return neighbours_of(function->graph->predecessors, index);
}

Indexes function_successors(const Function *function, uint32_t index)
{
    return neighbours_of(function->graph->successors, index);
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
