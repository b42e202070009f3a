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
        sample->registers =
            cursor_take(body, words_for(sample->attr->user_registers, UINT64_MAX), WORD);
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
    Cursor none = cursor_take(body, 0, 0);
    sample->counters = fields & HAS_READ ? take_counters(body, attr->read_format) : none;
    sample->chain = fields & HAS_CALLCHAIN ? cursor_take(body, cursor_u64(body), WORD) : none;
    sample->raw = fields & HAS_RAW ? cursor_take(body, cursor_u32(body), 1) : none;
    sample->branches = fields & HAS_BRANCH_STACK ? take_branches(body, attr->branch_type) : none;
    sample->registers = none;
    sample->register_abi = 0;
    if (fields & HAS_REGS_USER)
        take_registers(body, sample);
    sample->stack = fields & HAS_STACK_USER ? take_stack(body) : none;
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
    Cursor body = record->body;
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

bool sample_registers(const Sample *sample, Machine machine, Registers *registers)
{
    if (sample->register_abi & REGISTERS_32_BIT)
        machine = machine_is_x86(machine) ? MACHINE_I386 : MACHINE_UNKNOWN;
    registers->machine = machine;
    registers->known = 0;
    registers->pc = 0;
    Cursor values = sample->registers;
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

bool sample_has_faulted(const Sample *sample, Machine machine)
{
    enum { FLAGS_REGISTER = 9, RESUME_FLAG = 1 << 16 };
    uint64_t mask = sample->attr->user_registers;
    if (!machine_is_x86(machine) || sample->mode != MODE_USER || sample->is_exact ||
        sample->attr->marker || !(mask >> FLAGS_REGISTER & 1))
        return false;
    unsigned before = (unsigned)__builtin_popcountll(mask & ((1 << FLAGS_REGISTER) - 1));
    Cursor flags = cursor_ahead(sample->registers, before * WORD);
    return cursor_u64(&flags) & RESUME_FLAG;
}
