#include "fields/step.h"

#include "fields/product.h"

enum { LOWEST_FIXED_ADDRESS = 0x10000 };

static TypedValue pointer_to(Type *type)
{
    return type->kind == TYPE_OPAQUE ? UNKNOWN_VALUE : (TypedValue){type, .kind = VALUE_POINTER};
}

static TypedValue moved(TypedValue value, int64_t distance)
{
    return value_add(value, (TypedValue){.offset = distance});
}

static TypedValue claimed_value(const Claim *claim)
{
    return (TypedValue){claim->type, claim->name, -claim->offset, .kind = VALUE_POINTER};
}

static TypedValue within_variable(const char *name, Type *type, TypedValue address, int64_t start)
{
    return (TypedValue){type,
                        name,
                        moved(address, -start).offset,
                        address.stride,
                        .kind = VALUE_POINTER,
                        .is_variable = true};
}

static TypedValue static_to_pointer(const Stepper *stepper, TypedValue address)
{
    Global global;
    Dwarf_Die unit = stepper->unit;
    if (!catalog_variable_at(stepper->catalog, stepper->image, &unit, (uint64_t)address.offset,
                             &global))
        return UNKNOWN_VALUE;
    return within_variable(global.name, global.type, address, (int64_t)global.address);
}

/* A pointer to bytes is how C spells a pointer to anything. */
static bool has_useful_type(TypedValue value)
{
    return value.kind == VALUE_POINTER && value.type->kind != TYPE_OPAQUE &&
           (value.type->kind != TYPE_SCALAR || value.type->size > 1);
}

/* A variable often gets its location only after its value has been copied. */
static void retype_copies(State *state, TypedValue number, TypedValue pointer)
{
    if (number.kind != VALUE_NUMBER || !number.origin || number.stride != 1)
        return;
    for (TypedValue *copy = state->registers; copy < state->registers + MOST_REGISTERS; copy++)
        if (copy->kind == VALUE_NUMBER && copy->origin == number.origin && copy->stride == 1)
            *copy = value_add(moved(pointer, copy->offset),
                              value_scale((TypedValue){.offset = number.offset}, -1));
}

/* Whether the type that was traced contains the one that DWARF claims, and so says more. */
static bool subsumes(TypedValue known, const Claim *claim)
{
    bool is_element = !type_has_members(claim->type) && (known.stride || known.offset);
    if (!is_element && type_equal(known.type, claim->type))
        return false;
    return access_starts_type(access_through(moved(known, claim->offset), 0), claim->type);
}

/* `rival_rank` is that of the claim that last gave the register its type here, or zero. */
static bool apply_claim(const Stepper *stepper, State *state, const Claim *claim, unsigned rank,
                        unsigned rival_rank)
{
    TypedValue *value = &state->registers[claim->reg], claimed = claimed_value(claim);
    if (value->kind == VALUE_FRAME || value_is_constant(*value) || claim->type->kind == TYPE_OPAQUE)
        return false;
    TypedValue known = value->kind == VALUE_STATIC ? static_to_pointer(stepper, *value) : *value;
    if (!has_useful_type(known)) {
        if (value->kind == VALUE_STATIC && !has_useful_type(claimed))
            return false;
        retype_copies(state, *value, claimed);
        *value = claimed;
        return true;
    }
    if (!has_useful_type(claimed) || claim->offset || subsumes(known, claim))
        return false;
    bool is_same = type_equal(known.type, claim->type);
    bool is_related = is_same || (!known.offset && !known.stride &&
                                  access_starts_type(access_through(claimed, 0), known.type));
    if ((is_same && value->kind == VALUE_STATIC) || (!is_related && rank < MAX(rival_rank, 1)))
        return false;
    claimed.is_contested = is_related ? known.is_contested : rank == rival_rank;
    if (is_same && (!claim->name || (rank < rival_rank && known.name)))
        claimed.name = known.offset || known.stride ? NULL : known.name;
    *value = claimed;
    return true;
}

void step_apply_claims(const Stepper *stepper, State *state, uint32_t index)
{
    unsigned ranks[MOST_REGISTERS] = {0};
    ClaimList list = claims_of_pointers(stepper->claims, index);
    for (uint32_t i = 0; i < list.count; i++) {
        const Claim *claim = list.claims[i];
        unsigned rank = claim_rank(stepper->claims, claim, index);
        if (apply_claim(stepper, state, claim, rank, ranks[claim->reg]))
            ranks[claim->reg] = MAX(ranks[claim->reg], rank);
    }
    if (stepper->table_address)
        state->registers[stepper->facts->table_pointer] =
            (TypedValue){.kind = VALUE_STATIC, .offset = (int64_t)stepper->table_address};
}

static TypedValue register_value(const State *state, Register reg)
{
    return reg == NO_REGISTER ? (TypedValue){0} : state->registers[reg];
}

static TypedValue constant_value(const Stepper *stepper, const Instruction *instruction,
                                 int64_t number)
{
    bool is_address = instruction->traits & TRAIT_PC_RELATIVE ||
                      (stepper->has_fixed_addresses && (uint64_t)number >= LOWEST_FIXED_ADDRESS &&
                       (instruction->traits & TRAIT_ADDRESS_PAGE) == 0 &&
                       image_segment_holds(stepper->image, (uint64_t)number));
    return (TypedValue){.kind = is_address ? VALUE_STATIC : VALUE_NUMBER, .offset = number};
}

/* The address of an access, if register `reg` had the value `instead`. */
static TypedValue address_with(const Stepper *stepper, const State *state,
                               const Instruction *instruction, Register reg, TypedValue instead)
{
    const MemoryOperand *memory = &instruction->memory;
    if ((!memory->is_plain && !memory->has_narrow_index) ||
        (instruction->traits & TRAIT_THREAD_LOCAL))
        return UNKNOWN_VALUE;
    TypedValue base = memory->base == reg ? instead : register_value(state, memory->base);
    TypedValue index = memory->index == reg ? instead : register_value(state, memory->index);
    return value_add(value_add(base, value_scale(index, memory->scale ?: 1)),
                     constant_value(stepper, instruction, memory->displacement));
}

static TypedValue address_of(const Stepper *stepper, const State *state,
                             const Instruction *instruction)
{
    return address_with(stepper, state, instruction, NO_REGISTER, (TypedValue){0});
}

static void add_reading(Readings *readings, TypedValue pointer)
{
    if (pointer.kind != VALUE_POINTER)
        return;
    for (int i = 0; i < readings->count; i++)
        if (type_equal(readings->pointers[i].type, pointer.type) &&
            readings->pointers[i].offset == pointer.offset)
            return;
    if (readings->count == MOST_READINGS)
        readings->needs_source = true;
    else
        readings->pointers[readings->count++] = pointer;
}

/* Returns whether the memory is a variable that may change through a pointer to it. */
static bool read_frame_address(const Stepper *stepper, const State *state, uint32_t index,
                               TypedValue address, Readings *readings)
{
    bool is_fixed = false;
    ClaimList list = claims_of_memory(stepper->claims, index);
    for (uint32_t i = list.count; i-- > 0;) {
        const Claim *claim = list.claims[i];
        TypedValue base = claim->reg == FRAME_ADDRESS ? (TypedValue){.kind = VALUE_FRAME}
                                                      : state->registers[claim->reg];
        TypedValue pointer =
            within_variable(claim->name, claim->type, address, moved(base, claim->offset).offset);
        pointer.is_on_stack = true;
        if (base.kind == VALUE_FRAME && !base.stride && pointer.offset >= 0 &&
            pointer.offset < claim->type->size) {
            add_reading(readings, pointer);
            is_fixed |= claim->is_fixed;
        }
    }
    return is_fixed;
}

static Fit fit_of(TypedValue pointer, int64_t size)
{
    Path path;
    path_find(access_through(pointer, size), NULL, &path);
    return path.fit;
}

static void read_claimed_addresses(const Stepper *stepper, const State *state, uint32_t index,
                                   Readings *readings)
{
    const Instruction *instruction = body_instruction(stepper->body, index);
    ClaimList list = claims_of_pointers(stepper->claims, index);
    for (uint32_t i = list.count; i-- > 0;) {
        const Claim *claim = list.claims[i];
        if ((claim->reg == instruction->memory.base || claim->reg == instruction->memory.index) &&
            has_useful_type(claimed_value(claim)) && claim_rank(stepper->claims, claim, index))
            add_reading(readings, address_with(stepper, state, instruction, claim->reg,
                                               claimed_value(claim)));
    }
}

void step_read_address(const Stepper *stepper, const State *state, uint32_t index,
                       Readings *readings)
{
    const Instruction *instruction = body_instruction(stepper->body, index);
    TypedValue address = address_of(stepper, state, instruction);
    readings->count = 0;
    readings->needs_source = false;
    if (address.kind == VALUE_FRAME) {
        /* A push or pop saves registers, while the frame is not yet or no longer in place. */
        if (!instruction->memory.step)
            read_frame_address(stepper, state, index, address, readings);
        return;
    }
    add_reading(readings,
                address.kind == VALUE_STATIC ? static_to_pointer(stepper, address) : address);
    if (address.kind != VALUE_POINTER ||
        (!address.is_contested && fit_of(address, access_size(instruction)) > FIT_DOUBTFUL))
        return;
    read_claimed_addresses(stepper, state, index, readings);
    readings->needs_source |= address.is_contested && readings->count == 1;
}

ValueKind step_read_untyped(const Stepper *stepper, const State *state, uint32_t index,
                            Readings *readings)
{
    const Instruction *instruction = body_instruction(stepper->body, index);
    ClaimList list = claims_of_pointers(stepper->claims, index);
    bool is_typed = readings->count > 0 && has_useful_type(readings->pointers[0]);
    for (uint32_t i = list.count; !is_typed && i-- > 0 && readings->count < MOST_READINGS;) {
        const Claim *claim = list.claims[i];
        bool is_used =
            claim->reg == instruction->memory.base || claim->reg == instruction->memory.index;
        if (claim->type->kind != TYPE_OPAQUE || !is_used ||
            !claim_is_visible(stepper->claims, claim, index))
            continue;
        TypedValue address =
            address_with(stepper, state, instruction, claim->reg, claimed_value(claim));
        if (address.kind == VALUE_POINTER)
            readings->pointers[readings->count++] = address;
    }
    return address_of(stepper, state, instruction).kind;
}

void step_read_argument(const Stepper *stepper, const State *state, Readings *readings)
{
    readings->count = 0;
    readings->needs_source = false;
    if (stepper->facts->argument_count &&
        !state->registers[stepper->facts->arguments[0]].is_contested)
        add_reading(readings, state->registers[stepper->facts->arguments[0]]);
}

/* The pointer that is `distance` past the address, if all readings that fit agree on its type. */
static TypedValue load_typed(const Stepper *stepper, const Readings *readings, int64_t distance)
{
    Type *target = NULL;
    for (int i = 0; i < readings->count && !readings->needs_source; i++) {
        Path path;
        path_find(
            access_through(moved(readings->pointers[i], distance), stepper->facts->pointer_size),
            NULL, &path);
        if (path.fit <= FIT_DOUBTFUL)
            continue;
        if (path.leaf->kind != TYPE_POINTER ||
            (target && !type_equal(target, type_target(path.leaf))))
            return UNKNOWN_VALUE;
        target = type_target(path.leaf);
    }
    return target ? pointer_to(target) : UNKNOWN_VALUE;
}

static TypedValue load_from_frame(const Stepper *stepper, const State *state, uint32_t index,
                                  TypedValue address)
{
    Readings readings = {.count = 0};
    bool is_fixed = read_frame_address(stepper, state, index, address, &readings);
    TypedValue spilled = address.stride ? UNKNOWN_VALUE : state_load(state, address.offset);
    TypedValue declared = load_typed(stepper, &readings, 0);
    if (declared.kind != VALUE_POINTER)
        return is_fixed ? UNKNOWN_VALUE : spilled;
    if (!is_fixed && spilled.kind == VALUE_POINTER &&
        (!has_useful_type(declared) ||
         access_starts_type(access_through(spilled, 0), declared.type)))
        return spilled;
    if (readings.count > 0 && readings.pointers[0].type->kind == TYPE_POINTER)
        declared.name = readings.pointers[0].name;
    else
        declared.origin = index + 1;
    return declared;
}

static TypedValue load(const Stepper *stepper, const State *state, uint32_t index, int64_t distance)
{
    const Instruction *instruction = body_instruction(stepper->body, index);
    if (access_size(instruction) != stepper->facts->pointer_size)
        return UNKNOWN_VALUE;
    TypedValue address = moved(address_of(stepper, state, instruction), distance);
    if (address.kind == VALUE_FRAME)
        return load_from_frame(stepper, state, index, address);
    Global entry;
    Dwarf_Die unit = stepper->unit;
    if (address.kind == VALUE_STATIC && !address.stride &&
        catalog_table_entry(stepper->catalog, &unit, (uint64_t)address.offset, &entry))
        return entry.type ? within_variable(entry.name, entry.type, (TypedValue){0}, 0)
                          : (TypedValue){.kind = VALUE_STATIC, .offset = (int64_t)entry.address};
    Readings readings;
    step_read_address(stepper, state, index, &readings);
    TypedValue loaded = load_typed(stepper, &readings, distance);
    loaded.origin = loaded.kind == VALUE_POINTER && !distance ? index + 1 : 0;
    return loaded;
}

static void store(const Stepper *stepper, State *state, const Instruction *instruction)
{
    const Effect *effect = &instruction->effect;
    TypedValue address = address_of(stepper, state, instruction);
    int64_t word = stepper->facts->pointer_size, size = instruction->memory.size ?: UINT8_MAX;
    if (address.kind != VALUE_FRAME || address.stride)
        return;
    state_forget(state, moved(address, 1 - word).offset, moved(address, size).offset);
    if (effect->kind != EFFECT_STORE || access_size(instruction) != word)
        return;
    if (effect->source != NO_REGISTER)
        state_store(state, address.offset, state->registers[effect->source]);
    if (effect->other != NO_REGISTER)
        state_store(state, moved(address, word).offset, state->registers[effect->other]);
}

/* What is stored in a pointer has that pointer's type. */
static void learn_from_store(const Stepper *stepper, State *state, uint32_t index)
{
    const Instruction *instruction = body_instruction(stepper->body, index);
    if (instruction->effect.kind != EFFECT_STORE || instruction->effect.source == NO_REGISTER ||
        access_size(instruction) != stepper->facts->pointer_size)
        return;
    TypedValue *stored = &state->registers[instruction->effect.source];
    if (has_useful_type(*stored) ||
        !(stored->kind == VALUE_POINTER || (stored->kind == VALUE_NUMBER && stored->stride)))
        return;
    Readings readings;
    step_read_address(stepper, state, index, &readings);
    TypedValue typed = load_typed(stepper, &readings, 0);
    typed.origin = index + 1;
    if (has_useful_type(typed))
        *stored = typed;
}

/* Only a number survives being cut short, and an index is taken not to overflow 32 bits. */
static TypedValue narrowed(const Stepper *stepper, TypedValue value, const Effect *effect)
{
    if (value.kind == VALUE_NUMBER && effect->width == 4)
        value.offset = (int32_t)value.offset;
    if (!effect->width || effect->width >= stepper->facts->pointer_size)
        return value;
    /* A constant that was added before an index was widened is the source's, not an offset. */
    if (value.kind == VALUE_NUMBER && ABS(value.stride) == 1 && value.offset &&
        (effect->is_signed || value.offset < 0))
        return UNKNOWN_VALUE;
    bool is_kept =
        value.kind == VALUE_NUMBER || (value.kind == VALUE_STATIC && stepper->has_fixed_addresses);
    return is_kept && effect->width == 4 ? value : UNKNOWN_VALUE;
}

static TypedValue result_of(const Stepper *stepper, const State *state, uint32_t index)
{
    const Instruction *instruction = body_instruction(stepper->body, index);
    const Effect *effect = &instruction->effect;
    TypedValue source = register_value(state, effect->source);
    TypedValue other = register_value(state, effect->other);
    switch (effect->kind) {
    case EFFECT_SUM:
        return value_add(value_add(source, value_scale(other, effect->scale)),
                         constant_value(stepper, instruction, effect->constant));
    case EFFECT_MASK:
        return value_mask(source, effect->constant);
    case EFFECT_SELECT:
        return value_join(stepper->image, source, other);
    case EFFECT_LOAD:
        return load(stepper, state, index, 0);
    case EFFECT_ADD_LOADED:
        return value_add(source, load(stepper, state, index, 0));
    case EFFECT_EXCHANGE:
        return instruction->memory.reads ? load(stepper, state, index, 0) : source;
    default:
        return UNKNOWN_VALUE;
    }
}

/* i386 code learns its own address from a call: to `mov (%esp),%reg; ret`, or to a pop. */
static bool call_for_address(const Stepper *stepper, State *state, const Instruction *call)
{
    const CodeSource *code = image_code(stepper->image);
    TypedValue next = {.kind = VALUE_STATIC, .offset = (int64_t)(call->address + call->size)};
    TypedValue *stack = &state->registers[stepper->facts->stack_pointer];
    if (code->machine != MACHINE_I386)
        return false;
    if (call->target == (uint64_t)next.offset && stack->kind == VALUE_FRAME) {
        *stack = moved(*stack, -4);
        state_forget(state, INT64_MIN, moved(*stack, 4).offset);
        state_store(state, stack->offset, next);
        return true;
    }
    const uint8_t *bytes = code->bytes_at(code->data, call->target, 4);
    if (!bytes || bytes[0] != 0x8b || (bytes[1] & 0xc7) != 4 || bytes[2] != 0x24 ||
        bytes[3] != 0xc3)
        return false;
    state->registers[bytes[1] >> 3 & 7] = next;
    return true;
}

static void clobber(State *state, uint64_t registers)
{
    for (; registers; registers &= registers - 1)
        state->registers[__builtin_ctzll(registers)] = UNKNOWN_VALUE;
}

static void call(const Stepper *stepper, State *state, const Instruction *instruction)
{
    if (call_for_address(stepper, state, instruction))
        return;
    clobber(state, instruction->writes & ~register_bit(stepper->facts->stack_pointer));
    /* The callee may have the address of a counter or a result. */
    for (Slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (value_is_constant(slot->value))
            slot->value = UNKNOWN_VALUE;
    Dwarf_Die unit = stepper->unit;
    Type *result = instruction->target ? catalog_result(stepper->catalog, stepper->image, &unit,
                                                        instruction->target)
                                       : NULL;
    if (result && result->kind == TYPE_POINTER)
        state->registers[stepper->facts->result] = pointer_to(type_target(result));
}

/* Gives an unknown number an origin, so that its copies and multiples are known as such. */
static void identify_operand(State *state, const Effect *effect, uint32_t index)
{
    Register reg = effect->source != NO_REGISTER ? effect->source : effect->other;
    if (effect->kind != EFFECT_SUM || reg == NO_REGISTER)
        return;
    TypedValue *value = &state->registers[reg];
    if (value->kind == VALUE_NUMBER && value->stride && !value->origin)
        value->origin = index + 1;
}

static void assign(State *state, Register reg, TypedValue value)
{
    if (reg != NO_REGISTER)
        state->registers[reg] = value;
}

void step_execute(const Stepper *stepper, State *state, uint32_t index)
{
    const Instruction *instruction = body_instruction(stepper->body, index);
    const Effect *effect = &instruction->effect;
    const MemoryOperand *memory = &instruction->memory;
    if (instruction->flow == FLOW_CALL) {
        call(stepper, state, instruction);
        return;
    }
    identify_operand(state, effect, index);
    bool is_product = effect->kind != EFFECT_SUM && is_multiplication(instruction);
    TypedValue result = is_product ? product_of(state, instruction)
                                   : narrowed(stepper, result_of(stepper, state, index), effect);
    TypedValue stepped = moved(register_value(state, memory->base), memory->step);
    TypedValue displaced = register_value(state, effect->destination);
    bool is_pair = effect->kind == EFFECT_LOAD && effect->other != NO_REGISTER;
    TypedValue second =
        is_pair ? load(stepper, state, index, access_size(instruction)) : UNKNOWN_VALUE;
    if (memory->writes) {
        learn_from_store(stepper, state, index);
        store(stepper, state, instruction);
    }
    clobber(state, instruction->writes);
    if (memory->step)
        assign(state, memory->base, stepped);
    if (effect->kind == EFFECT_EXCHANGE && !memory->reads)
        assign(state, effect->source, narrowed(stepper, displaced, effect));
    if (is_pair)
        assign(state, effect->other, second);
    if (is_product)
        assign(state, (Register)__builtin_ctzll(instruction->writes), result);
    else if (instruction->writes & register_bit(effect->destination))
        assign(state, effect->destination, result);
}
