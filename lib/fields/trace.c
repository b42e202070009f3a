#include "fields/trace.h"

#include "image/unwind/cfi.h"

#include <dwarf.h>
#include <stdlib.h>

/* Real code settles in a handful of visits. What has not settled is not known. */
enum { MOST_VISITS = 48, LARGEST_BODY = 1 << 18 };

typedef struct {
    uint32_t first;
    uint8_t count;
    bool needs_source;
    ValueKind kind; /* of the address */
} Span;

struct Trace {
    Body body;
    Span *accesses;   /* one for each instruction */
    GArray *pointers; /* TypedValue */
};

typedef struct {
    State *state; /* on the way in to a block, once one has been found */
    bool starts_block;
    bool has_way_in;
    bool is_pending;
} Node;

typedef struct {
    Stepper stepper;
    Node *nodes;
    GArray *successors; /* uint32_t */
    uint32_t *first_successors;
    GArray *blocks; /* uint32_t: where each starts */
} Solver;

static void link_part(Solver *solver, const Function *part, uint32_t base)
{
    const Body *body = solver->stepper.body;
    for (uint32_t i = 0; i < part->count; i++) {
        solver->first_successors[base + i] = solver->successors->len;
        Indexes next = function_successors(part, i);
        for (uint32_t n = 0; n < next.count; n++)
            g_array_append_vals(solver->successors, &(uint32_t){base + indexes_at(next, n)}, 1);
        const Instruction *instruction = function_instruction(part, i);
        if (!body->parts[1] || !instruction->target || instruction->flow == FLOW_CALL ||
            function_instruction_at(part, instruction->target))
            continue;
        uint32_t target = body_index_from(body, instruction->target);
        if (target < body->count && body_instruction(body, target)->address == instruction->target)
            g_array_append_val(solver->successors, target);
    }
}

static Indexes successors_of(const Solver *solver, uint32_t index)
{
    uint32_t first = solver->first_successors[index];
    return (Indexes){(const uint32_t *)solver->successors->data + first,
                     solver->first_successors[index + 1] - first};
}

static void find_blocks(Solver *solver)
{
    const Body *body = solver->stepper.body;
    link_part(solver, body->parts[0], 0);
    if (body->parts[1])
        link_part(solver, body->parts[1], body->parts[0]->count);
    solver->first_successors[body->count] = solver->successors->len;
    solver->nodes[0].starts_block = solver->nodes[body->entry].starts_block = true;
    for (uint32_t i = 0; i < body->count; i++) {
        Indexes next = successors_of(solver, i);
        bool is_straight = next.count == 1 && indexes_at(next, 0) == i + 1;
        solver->nodes[i + 1].starts_block |= !is_straight;
        for (uint32_t n = 0; n < next.count; n++) {
            solver->nodes[indexes_at(next, n)].has_way_in = true;
            solver->nodes[indexes_at(next, n)].starts_block |= !is_straight;
        }
    }
    solver->nodes[body->count].starts_block = true;
    for (uint32_t i = 0; i < body->count; i++)
        if (solver->nodes[i].starts_block)
            g_array_append_val(solver->blocks, i);
}

/* The rules for unwinding say where the frame is, wherever the instructions do not. */
static void locate_frame(const Stepper *stepper, State *state, uint32_t index)
{
    Dwarf_Frame *frame =
        image_cfi_frame(stepper->image, body_instruction(stepper->body, index)->address);
    Dwarf_Op *ops;
    size_t count;
    if (frame && dwarf_frame_cfa(frame, &ops, &count) == 0 && count == 1 &&
        ops->atom == DW_OP_bregx && ops->number < MOST_REGISTERS)
        state->registers[ops->number] =
            (TypedValue){.kind = VALUE_FRAME, .offset = -(int64_t)(int32_t)ops->number2};
    free(frame);
}

static void arrive(Solver *solver, const State *state, uint32_t index)
{
    Node *node = &solver->nodes[index];
    if (node->state) {
        node->is_pending |= state_join(solver->stepper.image, node->state, state);
    } else {
        node->state = state_keep(state);
        node->is_pending = true;
    }
}

/* Besides the entry, landing pads and the targets of computed jumps have no known way in. */
static void seed(Solver *solver)
{
    const Stepper *stepper = &solver->stepper;
    for (guint i = 0; i < solver->blocks->len; i++) {
        uint32_t index = g_array_index(solver->blocks, uint32_t, i);
        bool is_entry = index == stepper->body->entry;
        if (solver->nodes[index].has_way_in && !is_entry)
            continue;
        State state;
        state_init(&state);
        /* Where a call leaves its return address in a register, it pushes nothing. */
        int pushed =
            stepper->facts->link_register == NO_REGISTER ? stepper->facts->pointer_size : 0;
        if (is_entry)
            state.registers[stepper->facts->stack_pointer] =
                (TypedValue){.kind = VALUE_FRAME, .offset = -pushed};
        arrive(solver, &state, index);
    }
}

static void record(const Stepper *stepper, const State *state, uint32_t index, Trace *trace)
{
    const Instruction *instruction = body_instruction(stepper->body, index);
    Readings readings;
    ValueKind kind = VALUE_NUMBER;
    if (instruction->flow == FLOW_CALL && !instruction->memory.reads) {
        step_read_argument(stepper, state, &readings);
    } else if (instruction_accesses_memory(instruction)) {
        step_read_address(stepper, state, index, &readings);
        kind = step_read_untyped(stepper, state, index, &readings);
    } else {
        return;
    }
    trace->accesses[index] =
        (Span){trace->pointers->len, readings.count, readings.needs_source, kind};
    g_array_append_vals(trace->pointers, readings.pointers, readings.count);
}

static bool knows_frame(const Stepper *stepper, const State *state)
{
    return state->registers[stepper->facts->stack_pointer].kind == VALUE_FRAME ||
           state->registers[stepper->facts->frame_pointer].kind == VALUE_FRAME;
}

/* Records the accesses if there is a `trace`. Returns the block's last instruction. */
static uint32_t run_block(Solver *solver, uint32_t index, State *state, Trace *trace)
{
    const Stepper *stepper = &solver->stepper;
    state_copy(state, solver->nodes[index].state);
    if (!knows_frame(stepper, state))
        locate_frame(stepper, state, index);
    for (;; index++) {
        step_apply_claims(stepper, state, index);
        if (trace)
            record(stepper, state, index, trace);
        step_execute(stepper, state, index);
        if (solver->nodes[index + 1].starts_block)
            return index;
    }
}

static bool sweep(Solver *solver, int64_t *work_left)
{
    bool has_run = false;
    State state;
    for (guint i = 0; i < solver->blocks->len; i++) {
        uint32_t first = g_array_index(solver->blocks, uint32_t, i);
        if (!solver->nodes[first].is_pending)
            continue;
        solver->nodes[first].is_pending = false;
        uint32_t last = run_block(solver, first, &state, NULL);
        Indexes next = successors_of(solver, last);
        for (uint32_t n = 0; n < next.count; n++)
            arrive(solver, &state, indexes_at(next, n));
        *work_left -= last - first + 1 + next.count;
        has_run = true;
    }
    *work_left -= solver->blocks->len / 16;
    return has_run;
}

static void solve(Solver *solver, Trace *trace)
{
    find_blocks(solver);
    seed(solver);
    int64_t work_left = (int64_t)MOST_VISITS * (trace->body.count + solver->successors->len);
    while (sweep(solver, &work_left))
        if (work_left < 0)
            return;
    State state;
    for (guint i = 0; i < solver->blocks->len; i++) {
        uint32_t first = g_array_index(solver->blocks, uint32_t, i);
        if (solver->nodes[first].state)
            run_block(solver, first, &state, trace);
    }
}

static void follow(Trace *trace, const Stepper *stepper)
{
    uint32_t count = trace->body.count;
    g_autofree Node *nodes = g_new0(Node, count + 1);
    g_autofree uint32_t *first_successors = g_new(uint32_t, count + 1);
    g_autoptr(GArray) successors = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), count);
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    solve(&(Solver){*stepper, nodes, successors, first_successors, blocks}, trace);
    for (uint32_t i = 0; i < count; i++)
        g_free(nodes[i].state);
}

static bool read_body(Image *image, const Symbol *symbol, Body *body)
{
    const Symbol *other = image_other_part(image, symbol);
    const Function *own = image_function(image, symbol), *rest = image_function(image, other);
    if (!own || !own->count)
        return false;
    *body = (Body){{own}, own->count};
    if (rest && rest->count) {
        bool is_first = symbol->address < other->address;
        /* The cold part's name is the other's with a suffix. */
        bool is_hot = strlen(symbol->name) < strlen(other->name);
        *body = (Body){{is_first ? own : rest, is_first ? rest : own}, own->count + rest->count};
        body->entry = is_first == is_hot ? 0 : body->parts[0]->count;
    }
    return body->count <= LARGEST_BODY;
}

Trace *trace_new(Catalog *catalog, Image *image, const Symbol *symbol)
{
    Body body;
    Stepper stepper = {image, catalog, .facts = machine_facts(image_machine(image))};
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    debug_info_scopes_at(image_debug_info(image), symbol->address, scopes);
    if (!scopes->len || !read_body(image, symbol, &body) ||
        !debug_info_unit_at(image_debug_info(image), symbol->address, &stepper.unit))
        return NULL;

    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){body, g_new0(Span, body.count), g_array_new(FALSE, FALSE, sizeof(TypedValue))};
    g_autoptr(Claims) claims =
        claims_new(catalog_types(catalog), &body, &g_array_index(scopes, Dwarf_Die, 0));
    stepper.body = &body;
    stepper.claims = claims;
    stepper.table_address = body.parts[body.entry != 0]->table_address;
    stepper.has_fixed_addresses = image_elf_file(image)->header.e_type == ET_EXEC;
    follow(trace, &stepper);
    return trace;
}

void trace_free(Trace *trace)
{
    if (!trace)
        return;
    g_array_unref(trace->pointers);
    g_free(trace->accesses);
    g_free(trace);
}

const Body *trace_body(const Trace *trace)
{
    return &trace->body;
}

ValueKind trace_address_kind(const Trace *trace, uint32_t index)
{
    return trace->accesses[index].kind;
}

void trace_readings(const Trace *trace, uint32_t index, Readings *readings)
{
    Span access = trace->accesses[index];
    readings->count = access.count;
    readings->needs_source = access.needs_source;
    for (int i = 0; i < access.count; i++)
        readings->pointers[i] = g_array_index(trace->pointers, TypedValue, access.first + i);
}
