#include "code/replay.h"

enum { LONGEST_RUN = 32, DEEPEST_LIKENESS = 8, MOST_NODES = 1024, UNKNOWN = 0, NO_TERM = -1 };

/* A value that some instruction made. Equal values that were made apart are different nodes. */
typedef uint16_t NodeId;

typedef struct {
    Term term;               /* whose operands are nodes */
    bool is_opaque;          /* no term describes it */
    const Instruction *load; /* that gave an opaque value, from the address `term.left`; or NULL */
} Node;

typedef struct {
    Node nodes[MOST_NODES];
    uint32_t count;
    NodeId registers[MOST_REGISTERS];
} Replay;

static NodeId add_node(Replay *replay, Node node)
{
    if (replay->count == MOST_NODES)
        return UNKNOWN;
    replay->nodes[replay->count] = node;
    return replay->count++;
}

static NodeId opaque(Replay *replay)
{
    return add_node(replay, (Node){.is_opaque = true});
}

static void replay_init(Replay *replay)
{
    replay->count = 0;
    opaque(replay);
    for (int reg = 0; reg < MOST_REGISTERS; reg++)
        replay->registers[reg] = opaque(replay);
}

static NodeId constant(Replay *replay, int64_t number, bool is_linked)
{
    return add_node(replay, (Node){{number, .kind = is_linked ? TERM_LINKED : TERM_CONSTANT}});
}

static NodeId operation(Replay *replay, Operator operation, NodeId left, NodeId right)
{
    return add_node(replay, (Node){{0, left, right, TERM_OPERATION, operation, sizeof(uint64_t)}});
}

static NodeId low_bits(Replay *replay, NodeId value, unsigned bits, bool is_signed)
{
    Term term = {bits, value, .kind = TERM_LOW_BITS, .is_signed = is_signed};
    return bits && bits < 64 ? add_node(replay, (Node){term}) : value;
}

/* base + index * scale + number, without the parts that are absent. */
typedef struct {
    Register base, index;
    int64_t scale, number;
    uint8_t index_bits;
    bool is_signed, is_linked;
} Addends;

static NodeId sum(Replay *replay, Addends addends)
{
    NodeId parts[3];
    unsigned count = 0;
    if (addends.base != NO_REGISTER)
        parts[count++] = replay->registers[addends.base];
    if (addends.index != NO_REGISTER) {
        NodeId index = low_bits(replay, replay->registers[addends.index], addends.index_bits,
                                addends.is_signed);
        parts[count++] = addends.scale == 1 ? index
                                            : operation(replay, OPERATOR_MULTIPLY, index,
                                                        constant(replay, addends.scale, false));
    }
    if (addends.number || !count)
        parts[count++] = constant(replay, addends.number, addends.is_linked);
    for (unsigned i = 1; i < count; i++)
        parts[0] = operation(replay, OPERATOR_ADD, parts[0], parts[i]);
    return parts[0];
}

/* An index of 32 bits is taken to be signed, which matters only past two thousand million. */
static NodeId address_of(Replay *replay, const Instruction *access)
{
    const MemoryOperand *memory = &access->memory;
    if (!memory->is_plain && !memory->has_narrow_index)
        return opaque(replay);
    return sum(replay, (Addends){memory->base, memory->index, memory->scale, memory->displacement,
                                 memory->has_narrow_index ? 32 : 0, true,
                                 access->traits & TRAIT_PC_RELATIVE});
}

static NodeId loaded(Replay *replay, const Instruction *load)
{
    return add_node(replay, (Node){{.left = address_of(replay, load)}, true, load});
}

static NodeId combination(Replay *replay, const Effect *effect)
{
    NodeId right = effect->other == NO_REGISTER ? constant(replay, effect->constant, false)
                                                : replay->registers[effect->other];
    Operator how = effect->kind == EFFECT_MASK ? OPERATOR_AND : effect->operation;
    Term term = {0,
                 replay->registers[effect->source],
                 right,
                 TERM_OPERATION,
                 how,
                 effect->width,
                 effect->is_signed};
    return low_bits(replay, add_node(replay, (Node){term}), effect->bits, false);
}

static NodeId result_of(Replay *replay, const Instruction *instruction)
{
    const Effect *effect = &instruction->effect;
    bool has_source = effect->source != NO_REGISTER;
    NodeId value;
    if (effect->kind == EFFECT_LOAD)
        return loaded(replay, instruction);
    if (effect->kind == EFFECT_SUM)
        value = sum(replay, (Addends){effect->source, effect->other, effect->scale,
                                      effect->constant, effect->bits, effect->is_signed,
                                      instruction->traits & TRAIT_PC_RELATIVE});
    else if (effect->kind == EFFECT_ADD_LOADED && has_source)
        value = operation(replay, OPERATOR_ADD, replay->registers[effect->source],
                          loaded(replay, instruction));
    else if ((effect->kind == EFFECT_MASK || effect->kind == EFFECT_COMBINE) && has_source)
        value = combination(replay, effect);
    else
        return opaque(replay);
    return low_bits(replay, value, 8 * effect->width,
                    effect->is_signed && instruction_is_copy(instruction));
}

static void execute(Replay *replay, const Instruction *instruction)
{
    const MemoryOperand *memory = &instruction->memory;
    Register destination = instruction->effect.destination;
    bool steps = memory->step && memory->base != NO_REGISTER;
    NodeId result = result_of(replay, instruction);
    NodeId stepped = steps ? sum(replay, (Addends){memory->base, NO_REGISTER, 0, memory->step}) : 0;
    for (uint64_t rest = instruction->writes; rest; rest &= rest - 1)
        replay->registers[__builtin_ctzll(rest)] = opaque(replay);
    if (steps)
        replay->registers[memory->base] = stepped;
    if (instruction->writes & register_bit(destination))
        replay->registers[destination] = result;
}

/* Writes a node in terms of the registers that hold `live`. */
typedef struct {
    const Replay *replay;
    const NodeId *live;
    Term terms[MOST_TERMS];
    uint32_t count;
    uint32_t steps_left;
    bool has_register;
    bool is_partial;
} Writer;

static int emit(Writer *writer, Term term)
{
    if (writer->count == MOST_TERMS)
        return NO_TERM;
    writer->terms[writer->count] = term;
    writer->has_register |= term.kind == TERM_REGISTER;
    return (int)writer->count++;
}

/* A register that holds the node, or else one that has since been stepped by a constant. */
static int emit_register(Writer *writer, NodeId id)
{
    for (int reg = 0; reg < MOST_REGISTERS; reg++)
        if (writer->live[reg] == id)
            return emit(writer, (Term){reg, .kind = TERM_REGISTER});
    for (int reg = 0; reg < MOST_REGISTERS; reg++) {
        const Term *held = &writer->replay->nodes[writer->live[reg]].term;
        const Term *step = &writer->replay->nodes[held->right].term;
        if (held->kind != TERM_OPERATION || held->operation != OPERATOR_ADD || held->left != id ||
            step->kind != TERM_CONSTANT || writer->count + 3 > MOST_TERMS)
            continue;
        Term undone = *held;
        undone.left = emit(writer, (Term){reg, .kind = TERM_REGISTER});
        undone.right =
            emit(writer, (Term){(int64_t) - (uint64_t)step->number, .kind = TERM_CONSTANT});
        return emit(writer, undone);
    }
    return NO_TERM;
}

/* One pointer that was loaded and is gone may be left out, if it is only added to the rest. */
static int emit_node(Writer *writer, NodeId id, bool is_addend)
{
    const Node *node = &writer->replay->nodes[id];
    if (id == UNKNOWN || !writer->steps_left)
        return NO_TERM;
    writer->steps_left--;
    int found = emit_register(writer, id);
    if (found != NO_TERM)
        return found;
    if (node->is_opaque) {
        if (!is_addend || writer->is_partial || !node->load || node->load->memory.size < 8)
            return NO_TERM;
        writer->is_partial = true;
        return emit(writer, (Term){.kind = TERM_CONSTANT});
    }
    Term term = node->term;
    bool is_binary = term.kind == TERM_OPERATION;
    is_addend &= is_binary && term.operation == OPERATOR_ADD;
    int left =
        is_binary || term.kind == TERM_LOW_BITS ? emit_node(writer, term.left, is_addend) : 0;
    int right = is_binary && left != NO_TERM ? emit_node(writer, term.right, is_addend) : 0;
    term.left = left;
    term.right = right;
    return left == NO_TERM || right == NO_TERM ? NO_TERM : emit(writer, term);
}

static Expression *express(const Replay *replay, NodeId id, const NodeId *live)
{
    Writer writer = {replay, live, .steps_left = 2 * MOST_TERMS};
    if (emit_node(&writer, id, true) == NO_TERM || (writer.is_partial && !writer.has_register))
        return NULL;
    Expression *expression = g_malloc(sizeof *expression + writer.count * sizeof(Term));
    *expression = (Expression){writer.count, writer.is_partial};
    memcpy(expression->terms, writer.terms, writer.count * sizeof(Term));
    return expression;
}

/* The instructions that are sure to have run before `sampled`, last first. It is `access` that did.
 */
static uint32_t run_before(const Function *function, uint32_t access, uint32_t sampled,
                           uint32_t run[LONGEST_RUN])
{
    uint32_t count = 0, at = sampled;
    if (function_has_edge(function, access, sampled))
        at = run[count++] = access;
    while (count < LONGEST_RUN && at) {
        Indexes before = function_predecessors(function, at);
        if (before.count != 1)
            break;
        at = run[count++] = indexes_at(before, 0);
    }
    return count;
}

Expression *replay_last_address(const Function *function, uint32_t access, uint32_t sampled)
{
    Replay replay;
    replay_init(&replay);
    uint32_t run[LONGEST_RUN];
    const MemoryOperand *memory = &function_instruction(function, access)->memory;
    NodeId address = UNKNOWN, array = UNKNOWN;
    for (uint32_t i = run_before(function, access, sampled, run); i-- > 0;) {
        if (run[i] == access)
            address = address_of(&replay, function_instruction(function, access));
        if (run[i] == access && memory->scale > 1 && memory->base != NO_REGISTER)
            array = replay.registers[memory->base];
        execute(&replay, function_instruction(function, run[i]));
    }
    Expression *whole = express(&replay, address, replay.registers);
    /* Arrays that lie far apart have elements that do, whatever the index was. */
    Expression *part = whole ? NULL : express(&replay, array, replay.registers);
    if (part)
        part->is_partial = true;
    return whole ?: part;
}

/* Runs the loop from a position up to its first member, and gives the address of that. */
static NodeId finish_turn(Replay *replay, const Function *function, const Loop *loop,
                          uint32_t position)
{
    for (; position < loop->count; position++)
        execute(replay, function_instruction(function, loop->members[position]));
    return address_of(replay, function_instruction(function, loop->members[0]));
}

/* Operands come before what is made of them, so one pass finds all that depends on a node. */
static void find_dependants(const Replay *replay, NodeId value, bool depends[MOST_NODES])
{
    for (uint32_t id = 0; id < replay->count; id++) {
        const Term *term = &replay->nodes[id].term;
        depends[id] =
            id && (id == value || (id > value && (depends[term->left] || depends[term->right])));
    }
}

/* One copy of a loop's body may widen a value that the others know to be wide. */
static const Node *unextended(const Replay *replay, NodeId id)
{
    while (replay->nodes[id].term.kind == TERM_LOW_BITS)
        id = replay->nodes[id].term.left;
    return &replay->nodes[id];
}

static bool is_computed(const Node *node)
{
    return node->term.kind == TERM_OPERATION;
}

/* Whether two addresses are made in the same way, each from what some load of a chain gave. */
static bool are_made_alike(const Replay *replay, const bool *depends, NodeId a, NodeId b,
                           unsigned depth)
{
    const Node *left = unextended(replay, a), *right = unextended(replay, b);
    if (depends[a] != depends[b] || depth == DEEPEST_LIKENESS)
        return false;
    if (left->is_opaque || right->is_opaque)
        return depends[a] ? left->is_opaque && right->is_opaque : left == right;
    if (!depends[a] && is_computed(left))
        return is_computed(right);
    const Term *x = &left->term, *y = &right->term;
    return x->kind == y->kind && x->number == y->number && x->operation == y->operation &&
           (!is_computed(left) || (are_made_alike(replay, depends, x->left, y->left, depth + 1) &&
                                   are_made_alike(replay, depends, x->right, y->right, depth + 1)));
}

/* An unrolled chase has copies of its load. Their first address then stands for the load's next. */
static NodeId first_of_copies(const Replay *replay, NodeId address, NodeId value)
{
    bool depends[MOST_NODES], feeds[MOST_NODES] = {false};
    find_dependants(replay, value, depends);
    feeds[address] = true;
    NodeId first = address;
    for (uint32_t id = address; id > value; id--) {
        const Node *node = &replay->nodes[id];
        feeds[node->term.left] |= feeds[id];
        feeds[node->term.right] |= feeds[id];
        if (!node->load || !depends[id] || !feeds[id])
            continue;
        if (!are_made_alike(replay, depends, node->term.left, address, 0))
            return address;
        first = node->term.left;
    }
    return first;
}

Expression *replay_next_address(const Function *function, uint32_t access, uint32_t sampled)
{
    Loop loop = loop_through(function, NULL, access);
    uint32_t position = loop_position(&loop, sampled);
    if (!position || position == loop.count)
        return NULL;
    Replay replay;
    replay_init(&replay);
    NodeId live[MOST_REGISTERS];
    memcpy(live, replay.registers, sizeof live);
    const Instruction *instruction = function_instruction(function, access);
    NodeId address = finish_turn(&replay, function, &loop, position);
    if (position == 1 && instruction->effect.kind == EFFECT_LOAD &&
        instruction->effect.destination != NO_REGISTER)
        address = first_of_copies(&replay, address, live[instruction->effect.destination]);
    return express(&replay, address, live);
}

bool replay_feeds_itself(const Function *function, const Loop *loop)
{
    const Instruction *instruction = function_instruction(function, loop->members[0]);
    if (!loop->count || instruction->effect.destination == NO_REGISTER)
        return false;
    Replay replay;
    replay_init(&replay);
    execute(&replay, instruction);
    NodeId value = replay.registers[instruction->effect.destination];
    NodeId address = finish_turn(&replay, function, loop, 1);
    bool depends[MOST_NODES];
    find_dependants(&replay, value, depends);
    return depends[address];
}
