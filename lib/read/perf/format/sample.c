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

static void take_registers(Cursor *body, const Attr *attr, SampleTail *tail)
{
    tail->register_abi = cursor_u64(body);
    if (tail->register_abi)
        tail->registers = cursor_take(body, words_for(attr->user_registers, UINT64_MAX), WORD);
    if (!(tail->register_abi & REGISTERS_WITH_VECTORS))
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

void sample_parse_tail(Cursor *body, const Attr *attr, SampleTail *tail)
{
    uint64_t fields = attr->fields;
    Cursor none = cursor_take(body, 0, 0);
    tail->counters = fields & HAS_READ ? take_counters(body, attr->read_format) : none;
    tail->chain = fields & HAS_CALLCHAIN ? cursor_take(body, cursor_u64(body), WORD) : none;
    tail->raw = fields & HAS_RAW ? cursor_take(body, cursor_u32(body), 1) : none;
    tail->branches = fields & HAS_BRANCH_STACK ? take_branches(body, attr->branch_type) : none;
    tail->registers = none;
    tail->register_abi = 0;
    if (fields & HAS_REGS_USER)
        take_registers(body, attr, tail);
    tail->stack = fields & HAS_STACK_USER ? take_stack(body) : none;
    tail->weight = fields & (HAS_WEIGHT | HAS_WEIGHT_STRUCT) ? cursor_u64(body) : 0;
    if (fields & HAS_WEIGHT_STRUCT)
        tail->weight &= UINT32_MAX; /* the rest are other latencies */
    tail->data_source = fields & HAS_DATA_SRC ? cursor_u64(body) : 0;
}

enum { SKIPPED = -1, PROGRAM_COUNTER = -2 };

/* From perf's numbers to DWARF's. */
static int dwarf_number(Machine machine, unsigned number)
{
    static const int8_t x86_64[] = {0, 3, 2, 1, 4, 5, 6, 7, PROGRAM_COUNTER};
    static const int8_t x86_32[] = {0, 3, 1, 2, 6, 7, 5, 4, PROGRAM_COUNTER};
    switch (machine) {
    case MACHINE_X86_64:
        if (number < G_N_ELEMENTS(x86_64))
            return x86_64[number];
        return number >= 16 && number < 24 ? (int)number - 8 : SKIPPED;
    case MACHINE_I386:
        return number < G_N_ELEMENTS(x86_32) ? x86_32[number] : SKIPPED;
    case MACHINE_AARCH64:
    case MACHINE_PPC64:
        return number < 32 ? (int)number : number == 32 ? PROGRAM_COUNTER : SKIPPED;
    default:
        return SKIPPED;
    }
}

bool sample_registers(const Sample *sample, const SampleTail *tail, Machine machine,
                      Registers *registers)
{
    if (tail->register_abi & REGISTERS_32_BIT)
        machine =
            machine == MACHINE_X86_64 || machine == MACHINE_I386 ? MACHINE_I386 : MACHINE_UNKNOWN;
    registers->machine = machine;
    registers->known = 0;
    registers->pc = 0;
    Cursor values = tail->registers;
    for (uint64_t mask = sample->attr->user_registers; cursor_left(&values); mask &= mask - 1) {
        int number = dwarf_number(machine, (unsigned)__builtin_ctzll(mask));
        uint64_t value = cursor_u64(&values);
        if (number == PROGRAM_COUNTER)
            registers->pc = value;
        else if (number != SKIPPED)
            registers_set(registers, number, value);
    }
    return registers->known != 0;
}
