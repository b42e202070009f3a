/*
 * Jump tables. Compilers reach them in many ways, but all come to origin + scale * table[index], so
 * the jump's register is traced back through the instructions' effects until it has that form.
 */
#include "base/cursor.h"
#include "code/function.h"
#include "code/statement.h"
#include "code/writers.h"

#include <stdlib.h>

enum {
    DEEPEST_TRACE = 12,
    FARTHEST_BOUND = 16, /* instructions from the check of the index to the load */
    MOST_ENTRIES = 1 << 16,
    STEPS_PER_INSTRUCTION = 64, /* a budget, which keeps the time linear in the function's size */
    LEAST_STEPS = 8192,
};

/* constant + scale * (an entry of a table), plus something unknown if `has_unknown`. */
typedef struct {
    uint64_t constant;
    uint64_t scale; /* zero if no table is involved */
    uint64_t table;
    uint32_t load; /* the instruction that reads the entry */
    bool is_signed;
    bool has_unknown;
} Formula;

typedef struct {
    uint32_t jump;
    Formula target;
} JumpTable;

typedef struct {
    Function *function;
    const CodeSource *source;
    int64_t steps_left;
    const Instruction *dispatch; /* the last jump that was found to use a table */
} Tracer;

static const Formula unknown_formula = {.has_unknown = true};

/* A call that clobbers a register still in use is one that never returns. */
static bool is_dead_end(const Instruction *instruction)
{
    return instruction->flow == FLOW_CALL && instruction->effect.kind != EFFECT_SUM;
}

/* The nearest writer before `index`, if there is one. */
static bool find_writer(Tracer *tracer, uint32_t index, Storage storage, LastWrite *writer)
{
    g_auto(WriterSearch) search;
    writer_search_init(&search, tracer->function, tracer->steps_left);
    search.ignores_base_changes = true; /* i386 pushes arguments, and pops them again */
    search.dispatch = tracer->dispatch; /* what nothing leads to yet may be one of its cases */
    writer_search_ask(&search, index, storage);
    bool is_found = writer_search_next(&search, writer);
    while (is_found && is_dead_end(function_instruction(tracer->function, writer->index)))
        is_found = writer_search_next(&search, writer);
    tracer->steps_left = search.steps_left;
    return is_found;
}

static bool read_word(const CodeSource *source, uint64_t address, unsigned size, uint64_t *word)
{
    const uint8_t *bytes = size ? source->bytes_at(source->data, address, size) : NULL;
    if (!bytes)
        return false;
    Cursor cursor = cursor_over(bytes, size, source->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN));
    *word = size == 1   ? cursor_u8(&cursor)
            : size == 2 ? cursor_u16(&cursor)
            : size == 4 ? cursor_u32(&cursor)
                        : cursor_u64(&cursor);
    return !cursor.failed;
}

static Formula add_formulas(Formula sum, Formula more, uint64_t scale)
{
    if (sum.scale && more.scale)
        return unknown_formula;
    Formula result = more.scale ? more : sum;
    result.scale = sum.scale + more.scale * scale;
    result.constant = sum.constant + more.constant * scale;
    result.has_unknown = sum.has_unknown || more.has_unknown;
    return result;
}

static Formula trace(Tracer *tracer, uint32_t index, Register reg, unsigned depth);

static bool is_constant(Formula value)
{
    return !value.has_unknown && !value.scale;
}

static Formula trace_spill(Tracer *tracer, uint32_t index, unsigned depth)
{
    const MemoryOperand *slot = &function_instruction(tracer->function, index)->memory;
    LastWrite store;
    if (!find_writer(tracer, index, storage_slot(slot->base, slot->displacement), &store) ||
        store.stored == NO_REGISTER)
        return unknown_formula;
    return trace(tracer, store.index, store.stored, depth);
}

/* Of the two registers of an address, the one whose value is unknown is the index. */
static Formula trace_load(Tracer *tracer, uint32_t index, unsigned depth)
{
    const Instruction *load = function_instruction(tracer->function, index);
    const MemoryOperand *memory = &load->memory;
    if (!memory->is_plain && !memory->has_narrow_index)
        return unknown_formula;
    if (function_is_stack_slot(tracer->function, memory))
        return trace_spill(tracer, index, depth);

    Formula base = trace(tracer, index, memory->base, depth);
    Formula entry = {.scale = 1,
                     .table = memory->displacement,
                     .load = index,
                     .is_signed = load->effect.is_signed};
    if (memory->index == NO_REGISTER && is_constant(base)) {
        /* POWER keeps the addresses of tables in its TOC. */
        Formula pointer = {0};
        pointer.has_unknown =
            tracer->function->machine != MACHINE_PPC64 || memory->size != 8 ||
            !read_word(tracer->source, entry.table + base.constant, 8, &pointer.constant);
        return pointer.has_unknown ? unknown_formula : pointer;
    }
    if (memory->index != NO_REGISTER && !is_constant(base)) {
        base = memory->scale == 1 ? trace(tracer, index, memory->index, depth) : unknown_formula;
        if (!is_constant(base))
            return unknown_formula;
    }
    entry.table += base.constant;
    return entry;
}

/* The value that a register has just before an instruction. */
static Formula trace(Tracer *tracer, uint32_t index, Register reg, unsigned depth)
{
    const Function *function = tracer->function;
    if (reg == NO_REGISTER)
        return (Formula){0};
    if (reg == machine_facts(function->machine)->table_pointer)
        return (Formula){.constant = function->table_address,
                         .has_unknown = !function->table_address};
    LastWrite writer;
    if (depth >= DEEPEST_TRACE || !find_writer(tracer, index, storage_register(reg), &writer))
        return unknown_formula;

    uint32_t at = writer.index;
    const Effect *effect = &function_instruction(function, at)->effect;
    if (effect->destination != reg)
        return unknown_formula;
    if (effect->kind == EFFECT_LOAD)
        return trace_load(tracer, at, depth + 1);
    if (effect->kind != EFFECT_SUM && effect->kind != EFFECT_ADD_LOADED)
        return unknown_formula;
    Formula source = trace(tracer, at, effect->source, depth + 1);
    if (effect->kind == EFFECT_ADD_LOADED)
        return add_formulas(source, trace_load(tracer, at, depth + 1), 1);
    Formula sum = add_formulas(source, trace(tracer, at, effect->other, depth + 1), effect->scale);
    sum.constant += effect->constant;
    sum.is_signed |= effect->is_signed;
    return sum;
}

static uint32_t entries_up_to(const Effect *limit)
{
    uint64_t last = limit->width == 1 ? (uint8_t)limit->constant : (uint64_t)limit->constant;
    return last < MOST_ENTRIES ? last + 1 : 0;
}

/* The number of entries that the check or mask before a table's load allows, or zero. */
static uint32_t find_bound(const Function *function, uint32_t index)
{
    const MemoryOperand *memory = &function_instruction(function, index)->memory;
    uint64_t holders = register_bit(memory->base) | register_bit(memory->index);
    const Effect *check = NULL;
    bool is_guarded = false, is_loaded = false;
    for (unsigned distance = 0; distance < FARTHEST_BOUND; distance++) {
        Indexes before = function_predecessors(function, index);
        if (before.count != 1)
            return 0;
        index = indexes_at(before, 0);
        const Instruction *instruction = function_instruction(function, index);
        const Effect *effect = &instruction->effect;
        if (holders & instruction->writes) {
            if (effect->kind == EFFECT_MASK && !check)
                return entries_up_to(effect);
            is_loaded |= effect->kind == EFFECT_LOAD;
            holders &= ~instruction->writes;
            if (effect->kind == EFFECT_SUM && !effect->constant)
                holders |= instruction->reads;
        }
        is_guarded |= instruction->flow == FLOW_BRANCH;
        if (is_guarded && !check && effect->kind == EFFECT_COMPARE)
            check = effect;
        if (check &&
            (check->source == NO_REGISTER ? is_loaded : holders & register_bit(check->source)))
            return entries_up_to(check);
    }
    return 0;
}

static bool read_target(const Tracer *tracer, const Formula *value, uint64_t at, unsigned size,
                        uint64_t *target)
{
    uint64_t entry;
    if (!read_word(tracer->source, at, size, &entry))
        return false;
    *target = value->constant +
              value->scale * (value->is_signed ? (uint64_t)sign_extend(entry, 8 * size) : entry);
    if (tracer->source->machine == MACHINE_I386)
        *target = (uint32_t)*target;
    return true;
}

/* gcc puts POWER's tables right after the jump. */
static void mark_as_data(Function *function, uint64_t address)
{
    uint32_t index = function_index_at(function, address);
    if (index == function->count || machine_is_x86(function->machine))
        return;
    Outline *outline = &function->outlines[index];
    outline->flow = FLOW_STOP;
    *(Instruction *)function_instruction(function, index) = (Instruction){
        .address = function_address(function, index),
        .index = index,
        .size = outline->size,
        .text = "(jump table)",
        .flow = FLOW_STOP,
        .memory = memory_at(NO_REGISTER, 0),
        .effect = effect_on(EFFECT_OTHER, NO_REGISTER, 0),
    };
}

static int compare_addresses(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/*
 * A table without a known bound ends where the next one starts, or at an entry that is no
 * instruction of the function. One with a bound may also lead to the function's cold part.
 */
static void read_targets(Tracer *tracer, const Formula *value, const GArray *starts,
                         GArray *targets)
{
    Function *function = tracer->function;
    unsigned size = function_instruction(function, value->load)->memory.size;
    uint32_t bound = find_bound(function, value->load), inside = 0;
    if (!size || (!bound && size < 4))
        return;
    for (uint32_t i = 0; i < (bound ? bound : MOST_ENTRIES); i++) {
        uint64_t at = value->table + (uint64_t)i * size, target;
        if (i && bsearch(&at, starts->data, starts->len, sizeof at, compare_addresses))
            break;
        if (--tracer->steps_left < 0 || !read_target(tracer, value, at, size, &target))
            break;
        uint32_t found = function_index_at(function, target);
        if (found < function->count ? function_address(function, found) != target : !bound)
            break;
        inside += found < function->count;
        g_array_append_val(targets, target);
    }
    if (!inside || tracer->steps_left < 0)
        g_array_set_size(targets, 0);
    for (uint32_t i = 0; i < targets->len; i++)
        mark_as_data(function, value->table + (uint64_t)i * size);
}

static void find_tables(Tracer *tracer, GArray *tables, GArray *starts)
{
    Indexes jumps = function_blind_jumps(tracer->function);
    for (uint32_t i = 0; i < jumps.count; i++) {
        uint32_t jump = indexes_at(jumps, i);
        Register through = function_instruction(tracer->function, jump)->effect.source;
        Formula target =
            through == NO_REGISTER ? trace_load(tracer, jump, 0) : trace(tracer, jump, through, 0);
        if (target.has_unknown || !target.scale)
            continue;
        if (tracer->function->machine == MACHINE_I386)
            target.table = (uint32_t)target.table;
        g_array_append_val(tables, ((JumpTable){jump, target}));
        g_array_append_val(starts, target.table);
        tracer->dispatch = function_instruction(tracer->function, jump);
    }
    g_array_sort(starts, compare_addresses);
}

void jump_tables_read(Function *function, const CodeSource *source, GArray *jumps)
{
    g_autoptr(GArray) tables = g_array_new(false, false, sizeof(JumpTable));
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(uint64_t));
    int64_t steps = LEAST_STEPS + (int64_t)STEPS_PER_INSTRUCTION * function->count;
    Tracer tracer = {function, source, steps};
    find_tables(&tracer, tables, starts);

    tracer.steps_left = steps;
    for (uint32_t i = 0; i < tables->len; i++) {
        const JumpTable *table = &g_array_index(tables, JumpTable, i);
        g_autoptr(GArray) targets = g_array_new(false, false, sizeof(uint64_t));
        read_targets(&tracer, &table->target, starts, targets);
        g_array_sort(targets, compare_addresses);
        const uint64_t *sorted = (const uint64_t *)(void *)targets->data;
        for (uint32_t t = 0; t < targets->len; t++)
            if (!t || sorted[t] != sorted[t - 1])
                g_array_append_val(jumps, ((Exit){sorted[t], table->jump}));
    }
}
