#include "code/function.h"

#include "code/loop.h"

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
        if (function->outlines[i].spares_frame_pointer)
            continue;
        const Instruction *instruction = function_instruction(function, i);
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

/* A POWER function that needs its TOC starts by computing it, from its own address or from zero. */
static void find_local_entry(Function *function)
{
    Register table = machine_facts(function->machine)->table_pointer;
    if (table == NO_REGISTER || function->count < 3)
        return;
    const Effect *high = &function_instruction(function, 0)->effect,
                 *low = &function_instruction(function, 1)->effect;
    if (high->kind != EFFECT_SUM || high->destination != table || low->kind != EFFECT_SUM ||
        low->destination != table)
        return;
    function->local_entry = 2;
    function->table_address = (high->source == NO_REGISTER ? 0 : function_address(function, 0)) +
                              high->constant + low->constant;
}

/* Finding the tables takes a graph, so one is first built without them. */
static void build_graph(Function *function, const CodeSource *source)
{
    g_autoptr(GArray) table_entries = g_array_new(false, false, sizeof(Exit));
    function->graph = flow_graph_new(function, table_entries);
    if (source && function_blind_jumps(function).count)
        jump_tables_read(function, source, table_entries);
    if (table_entries->len) {
        flow_graph_free(function->graph);
        function->graph = flow_graph_new(function, table_entries);
    }
}

Function *function_new(Machine machine, size_t room, TextPool *texts)
{
    Function *function = g_new(Function, 1);
    *function =
        (Function){machine, .outlines = g_new(Outline, room),
                   g_ptr_array_new_with_free_func(g_free), .texts = g_atomic_rc_box_acquire(texts)};
    return function;
}

void function_append(Function *function, const Instruction *instruction)
{
    function->outlines[function->count] =
        (Outline){.size = instruction->size, .flow = instruction->flow};
    function_keep(function, function->count++, instruction);
}

static bool may_spin(const Function *function)
{
    for (uint32_t at = 0; at < function->count; at++) {
        const Instruction *uncommon = function_uncommon(function, at);
        if (uncommon && (uncommon->kind == KIND_ATOMIC || uncommon->kind == KIND_PAUSE))
            return true;
        if (function_flow(function, at) != FLOW_NEXT && jumps_back_a_little(function, at) &&
            loop_that_polls(function, at).count)
            return true;
    }
    return false;
}

void function_finish(Function *function, const CodeSource *source)
{
    function->outlines = g_renew(Outline, function->outlines, function->count);
    function->uses_frame_pointer = uses_frame_pointer(function);
    find_local_entry(function);
    build_graph(function, source);
    function->may_spin = may_spin(function);
}

void function_free(Function *function)
{
    if (!function)
        return;
    flow_graph_free(function->graph);
    text_pool_release(function->texts);
    g_ptr_array_unref(function->decoded);
    g_free(function->outlines);
    g_free(function);
}
