#include "code/function.h"

#include "code/statement.h"

TextPool *text_pool_new(void)
{
    TextPool *pool = g_atomic_rc_box_new(TextPool);
    pool->chunk = g_string_chunk_new(4096);
    return pool;
}

static void text_pool_clear(void *pool)
{
    g_string_chunk_free(((TextPool *)pool)->chunk);
}

void text_pool_release(TextPool *pool)
{
    g_atomic_rc_box_release_full(pool, text_pool_clear);
}

/* Whether an instruction that writes the frame pointer gives the caller's value back. */
static bool restores_frame_pointer(Machine machine, const Instruction *instruction)
{
    const MachineFacts *facts = machine_facts(machine);
    if (instruction->flow == FLOW_UNKNOWN)
        return true;
    if (machine_is_x86(machine))
        return instruction->writes & register_bit(facts->stack_pointer);
    return instruction->effect.kind == EFFECT_LOAD &&
           instruction->memory.base == facts->stack_pointer;
}

static bool uses_frame_pointer(const Function *function)
{
    const MachineFacts *facts = machine_facts(function->machine);
    bool is_set_up = false;
    for (uint32_t i = 0; i < function->count; i++) {
        const Instruction *instruction = &function->instructions[i];
        const Effect *effect = &instruction->effect;
        if (!(instruction->writes & register_bit(facts->frame_pointer)))
            continue;
        if (effect->kind == EFFECT_SUM && effect->source == facts->stack_pointer &&
            effect->destination == facts->frame_pointer)
            is_set_up = true;
        else if (!restores_frame_pointer(function->machine, instruction))
            return false;
    }
    return is_set_up;
}

bool function_is_frame_base(const Function *function, Register reg)
{
    const MachineFacts *facts = machine_facts(function->machine);
    return reg != NO_REGISTER && (reg == facts->stack_pointer ||
                                  (reg == facts->frame_pointer && function->uses_frame_pointer));
}

/* A POWER function that needs its TOC starts by computing it, from its own address or from zero. */
static void find_local_entry(Function *function)
{
    Register table = machine_facts(function->machine)->table_pointer;
    if (table == NO_REGISTER || function->count < 3)
        return;
    const Effect *high = &function->instructions[0].effect,
                 *low = &function->instructions[1].effect;
    if (high->kind != EFFECT_SUM || high->destination != table || low->kind != EFFECT_SUM ||
        low->destination != table)
        return;
    function->local_entry = 2;
    function->table_address =
        (high->source == NO_REGISTER ? 0 : function->instructions[0].address) + high->constant +
        low->constant;
}

Function *function_new(Machine machine, Instruction *instructions, uint32_t count, TextPool *texts,
                       const CodeSource *source)
{
    Function *function = g_new0(Function, 1);
    function->machine = machine;
    function->count = count;
    function->instructions = instructions;
    function->texts = g_atomic_rc_box_acquire(texts);
    function->uses_frame_pointer = uses_frame_pointer(function);
    find_local_entry(function);
    flow_graph_build(function, source);
    return function;
}

void function_free(Function *function)
{
    if (!function)
        return;
    flow_graph_free(function->graph);
    text_pool_release(function->texts);
    g_free(function->instructions);
    g_free(function);
}

const Instruction *function_instruction_at(const Function *function, uint64_t address)
{
    uint32_t low = 0;
    /* Without a branch, which would be mispredicted at every other step. */
    for (uint32_t left = function->count; left > 0; left /= 2)
        low += -(uint32_t)(function->instructions[low + left / 2].address <= address) &
               (left - left / 2);
    const Instruction *found = low ? &function->instructions[low - 1] : NULL;
    return found && address - found->address < MAX(found->size, 1u) ? found : NULL;
}
