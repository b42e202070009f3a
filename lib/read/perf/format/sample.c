#include "read/perf/format/sample.h"

enum { WORD = sizeof(uint64_t), BRANCH_SIZE = 3 * WORD };

static uint64_t words_for(uint64_t format, uint64_t bits)
{
    return (uint64_t)__builtin_popcountll(format & bits);
}

static Cursor take_counters(Cursor *body, uint64_t format)
{
    uint64_t times = words_for(format, READS_TIME_ENABLED | READS_TIME_RUNNING);
    uint64_t each = 1 + words_for(format, READS_ID | READS_LOST);
    if (!(format & READS_GROUP))
        return cursor_take(body, times + each, WORD);
    uint64_t count = cursor_u64(body);
    cursor_skip(body, times * WORD);
    return cursor_take(body, count, each * WORD);
}

bool sample_take_counter(const Sample *sample, Cursor *counters, CounterValue *value)
{
    uint64_t format = sample->attr->read_format;
    value->total = cursor_u64(counters);
    if (!(format & READS_GROUP))
        cursor_skip(counters, words_for(format, READS_TIME_ENABLED | READS_TIME_RUNNING) * WORD);
    value->id = format & READS_ID ? cursor_u64(counters) : sample->id;
    cursor_skip(counters, words_for(format, READS_LOST) * WORD);
    return !counters->failed;
}

static Cursor take_branches(Cursor *body, uint64_t type)
{
    uint64_t count = cursor_u64(body);
    cursor_skip(body, type & BRANCHES_HW_INDEX ? WORD : 0);
    Cursor branches = cursor_take(body, count, BRANCH_SIZE);
    cursor_take(body, type & BRANCHES_COUNTERS ? count : 0, WORD);
    return branches;
}

static void take_registers(Cursor *body, Sample *sample)
{
    sample->register_abi = cursor_u64(body);
    if (sample->register_abi)
        sample->registers = cursor_take(body, sample->attr->offsets.registers_end, 1);
    if (!(sample->register_abi & REGISTERS_WITH_VECTORS))
        return;
    Cursor shapes = cursor_take(body, 4, WORD);
    for (int file = 0; file < 2; file++) { /* vectors, then predicates */
        uint64_t count = cursor_u64(&shapes);
        cursor_take(body, count, (cursor_u64(&shapes) & UINT16_MAX) * WORD);
    }
}

static Cursor take_stack(Cursor *body)
{
    uint64_t size = cursor_u64(body);
    Cursor stack = cursor_take(body, size, 1);
    uint64_t filled = size ? cursor_u64(body) : 0;
    return cursor_take(&stack, MIN(filled, size), 1);
}

static void take_fixed_fields(Cursor *body, Sample *sample)
{
    uint64_t fields = sample->attr->fields;
    sample->id = fields & HAS_IDENTIFIER ? cursor_u64(body) : 0;
    sample->ip = fields & HAS_IP ? cursor_u64(body) : 0;
    sample->pid = fields & HAS_TID ? (int32_t)cursor_u32(body) : UNKNOWN_ID;
    sample->tid = fields & HAS_TID ? (int32_t)cursor_u32(body) : UNKNOWN_ID;
    sample->time = fields & HAS_TIME ? cursor_u64(body) : 0;
    sample->address = fields & HAS_ADDR ? cursor_u64(body) : 0;
    if (fields & HAS_ID)
        sample->id = cursor_u64(body);
    if (fields & HAS_STREAM_ID)
        cursor_u64(body);
    sample->cpu = fields & HAS_CPU ? (int32_t)cursor_u32(body) : UNKNOWN_ID;
    if (fields & HAS_CPU)
        cursor_u32(body);
    sample->period = fields & HAS_PERIOD ? cursor_u64(body) : sample->attr->period;
}

static void take_other_fields(Cursor *body, Sample *sample)
{
    const Attr *attr = sample->attr;
    uint64_t fields = attr->fields;
    static const uint8_t nothing[1];
    static const Cursor none = {nothing, nothing};
    sample->counters = sample->chain = sample->raw = none;
    sample->branches = sample->registers = sample->stack = none;
    sample->register_abi = 0;
    if (fields & HAS_READ)
        sample->counters = take_counters(body, attr->read_format);
    if (fields & HAS_CALLCHAIN)
        sample->chain = cursor_take(body, cursor_u64(body), WORD);
    if (fields & HAS_RAW)
        sample->raw = cursor_take(body, cursor_u32(body), 1);
    if (fields & HAS_BRANCH_STACK)
        sample->branches = take_branches(body, attr->branch_type);
    if (fields & HAS_REGS_USER)
        take_registers(body, sample);
    if (fields & HAS_STACK_USER)
        sample->stack = take_stack(body);
    sample->weight = fields & (HAS_WEIGHT | HAS_WEIGHT_STRUCT) ? cursor_u64(body) : 0;
    if (fields & HAS_WEIGHT_STRUCT)
        sample->weight &= UINT32_MAX; /* the rest are other latencies */
    sample->data_source = fields & HAS_DATA_SRC ? cursor_u64(body) : 0;
}

/* BPF writes it from within the next thread's switch, so the sample's own fields are another's. */
static bool take_off_cpu_fields(Sample *sample)
{
    Cursor raw = sample->raw;
    sample->pid = (int32_t)cursor_u32(&raw);
    sample->tid = (int32_t)cursor_u32(&raw);
    sample->period = cursor_u64(&raw);
    sample->chain = cursor_take(&raw, cursor_u64(&raw), WORD);
    Cursor after_marker = cursor_ahead(sample->chain, WORD);
    sample->ip = cursor_u64(&after_marker);
    sample->mode = MODE_USER;
    return !raw.failed;
}

/* Flattened, so that the cursor stays in registers. */
__attribute__((flatten)) bool sample_parse(const Recording *recording, const Record *record,
                                           Sample *sample)
{
    sample->attr = recording_sample_attr(recording, record);
    if (!sample->attr)
        return false;
    Cursor body = {record->body.at, record->body.end, recording->swapped};
    take_fixed_fields(&body, sample);
    take_other_fields(&body, sample);
    sample->mode = record->misc & MISC_MODE_MASK;
    sample->is_exact = record->misc & MISC_EXACT_IP || sample->attr->is_spe;
    sample->moment = recording_moment(recording, record, sample->time);
    if (G_UNLIKELY(sample->attr->is_off_cpu) && sample->attr->fields & HAS_RAW)
        return !body.failed && take_off_cpu_fields(sample);
    return !body.failed;
}

bool sample_is_deferred(const Sample *sample, uint64_t *cookie)
{
    Cursor last = cursor_ahead(sample->chain, cursor_left(&sample->chain) - 2 * WORD);
    bool is_deferred = cursor_u64(&last) == CONTEXT_DEFERRED;
    *cookie = cursor_u64(&last);
    return sample->attr->defers_chains && is_deferred;
}

/* perf's number for each general register, in DWARF's order, and then for the program counter. */
typedef struct {
    uint8_t count;
    uint8_t numbers[REGISTER_COUNT];
    uint8_t pc;
} Numbering;

static const Numbering *numbering_of(Machine machine)
{
    static const Numbering unknown;
    static const Numbering x86_64 = {
        16, {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23}, 8};
    static const Numbering x86_32 = {8, {0, 2, 3, 1, 7, 6, 4, 5}, 8};
    static const Numbering in_order = {32,
                                       {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                        11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                        22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
                                       32};
    static const Numbering *const by_machine[] = {
        [MACHINE_UNKNOWN] = &unknown,  [MACHINE_X86_64] = &x86_64,  [MACHINE_I386] = &x86_32,
        [MACHINE_AARCH64] = &in_order, [MACHINE_PPC64] = &in_order,
    };
    return by_machine[machine];
}

/* By perf's number. */
static inline bool read_register(const Sample *sample, unsigned number, uint64_t *value)
{
    Cursor field = cursor_ahead(sample->registers, sample->attr->offsets.registers[number]);
    *value = cursor_u64(&field);
    return !field.failed;
}

Machine sample_machine(const Sample *sample, Machine machine)
{
    if (!(sample->register_abi & REGISTERS_32_BIT))
        return machine;
    return machine_is_x86(machine) ? MACHINE_I386 : MACHINE_UNKNOWN;
}

bool sample_register(const Sample *sample, Machine machine, Register reg, uint64_t *value)
{
    const Numbering *numbering = numbering_of(sample_machine(sample, machine));
    *value = 0;
    return (uint8_t)reg < numbering->count && read_register(sample, numbering->numbers[reg], value);
}

uint64_t sample_user_pc(const Sample *sample, Machine machine)
{
    const Numbering *numbering = numbering_of(sample_machine(sample, machine));
    uint64_t pc = 0;
    if (numbering->count)
        read_register(sample, numbering->pc, &pc);
    return pc;
}

bool sample_registers(const Sample *sample, Machine machine, Registers *registers)
{
    registers->machine = sample_machine(sample, machine);
    const Numbering *numbering = numbering_of(registers->machine);
    uint32_t known = 0;
    for (unsigned reg = 0; reg < numbering->count; reg++)
        known |= (uint32_t)read_register(sample, numbering->numbers[reg], &registers->values[reg])
                 << reg;
    registers->known = known;
    registers->pc = sample_user_pc(sample, machine);
    return known;
}

bool sample_has_faulted(const Sample *sample, Machine machine)
{
    enum { FLAGS_REGISTER = 9, RESUME_FLAG = 1 << 16 };
    uint64_t flags;
    return machine_is_x86(machine) && sample->mode == MODE_USER && !sample->is_exact &&
           !sample->attr->marker && read_register(sample, FLAGS_REGISTER, &flags) &&
           flags & RESUME_FLAG;
}
