#include "read/perf/samples/accesses.h"

#include "read/perf/samples/futex.h"
#include "read/perf/samples/late_registers.h"
#include "read/perf/samples/loaded_values.h"

enum {
    LOWEST_ADDRESS = 4096,
    LONGEST_INSTRUCTION = 15,
    LARGEST_LOCK = 64,
    USER_ADDRESS_BITS = 56,
    LONGEST_STEP = 256,
    SHORTEST_LEAP = 4096,
};

/* Among a CodeSite's flags. */
enum { ASKS_FOR_CALL = 1 << 15, ASKS_FOR_FRAME = 1 << 14 };

/* A memory sample's data source. */
enum { SOURCE_LOAD = 1 << 1, SOURCE_STORE = 1 << 2, SOURCE_LOCKED = 1 << 25 };

typedef struct {
    LocationId location;
    uint16_t event;
    uint16_t flags;
} CodeSite;

typedef struct {
    CodeSite site;
    AccessRule rule;
    SystemCall call;
} KnownSite;

struct AccessReader {
    Resolver *resolver;
    const CodeView *code;
    MemoryMap *memory;
    Interner sites;
    LoadedValues *values;
    bool has_warned;
};

/* An Access by its run-time address. It is none if its address is zero. */
typedef struct {
    uint64_t address;
    uint16_t flags;
    uint16_t size;
    int16_t word_offset;
    bool has_value;
    uint64_t value;
} RawAccess;

AccessReader *access_reader_new(Resolver *resolver, const CodeView *code)
{
    AccessReader *reader = g_new(AccessReader, 1);
    *reader = (AccessReader){resolver, code, memory_map_new(resolver, code),
                             .values = loaded_values_new()};
    interner_init(&reader->sites, sizeof(CodeSite), sizeof(KnownSite));
    return reader;
}

void access_reader_free(AccessReader *reader)
{
    if (!reader)
        return;
    loaded_values_free(reader->values);
    interner_clear(&reader->sites);
    memory_map_free(reader->memory);
    g_free(reader);
}

static const KnownSite *ask_oracle(AccessReader *reader, CodeSite site)
{
    const CodeView *code = reader->code;
    uint32_t count = reader->sites.count;
    KnownSite *known = interner_get(&reader->sites, &site, sizeof site);
    if (reader->sites.count == count || !code->state)
        return known;
    Location location = *profile_location(reader->resolver->profile, site.location);
    location.symbol = 0; /* its strings are not ours */
    image_store_lock(code->store);
    SampleKey sample = {.event = site.event,
                        .location = profile_add_location(code->modules, &location),
                        .flags = site.flags};
    if (site.flags & ASKS_FOR_CALL)
        known->call = code->oracle->call_before(code->state, sample.location);
    else if (site.flags & ASKS_FOR_FRAME)
        known->rule.address = code->oracle->word_in_frame(code->state, sample.location);
    else
        known->rule = code->oracle->access_at(code->state, &sample);
    image_store_unlock(code->store);
    return known;
}

static const AccessRule *rule_for(AccessReader *reader, const SampleKey *key)
{
    return &ask_oracle(reader, (CodeSite){key->location, key->event, key->flags})->rule;
}

static RawAccess measured(AccessReader *reader, const Sample *sample, const SampleKey *key)
{
    RawAccess raw = {sample->address, ACCESS_MEASURED};
    if (sample->data_source & SOURCE_LOAD)
        raw.flags |= ACCESS_READ;
    if (sample->data_source & (SOURCE_STORE | SOURCE_LOCKED))
        raw.flags |= ACCESS_WRITE;
    SampleKey exact = {key->event, .location = key->location, .flags = SAMPLE_EXACT};
    const AccessRule *rule = rule_for(reader, &exact);
    if (rule->size) {
        raw.flags |= rule->flags;
        raw.size = rule->size;
        raw.word_offset = rule->word_offset;
    }
    return raw;
}

/* A precise event names its instruction, but may have run on before the registers were saved. */
static bool are_current(const Registers *registers, const Sample *sample, const SampleKey *key)
{
    return !registers->pc ||
           registers->pc - sample->ip <= (key->flags & SAMPLE_EXACT ? LONGEST_INSTRUCTION : 0);
}

static bool add_register(const Registers *registers, Register reg, uint64_t scale, uint64_t *sum)
{
    uint64_t value = 0;
    bool is_known = reg == NO_REGISTER || registers_get(registers, (uint64_t)reg, &value);
    *sum += value * scale;
    return is_known;
}

/* Zero if it is unknown. */
static uint64_t evaluate(const AddressSum *sum, const Registers *registers, uint64_t ip)
{
    uint64_t address = (uint64_t)sum->displacement + (sum->is_from_ip ? ip : 0);
    if (!sum->is_known || !add_register(registers, sum->base, 1, &address) ||
        !add_register(registers, sum->index, sum->scale, &address))
        return 0;
    return registers->machine == MACHINE_I386 ? (uint32_t)address : address;
}

/* False if it is unknown, or cannot be an address, as when the sample came another way. */
static bool replay(const Expression *expression, ExpressionInputs inputs, uint64_t *address)
{
    return expression && expression_evaluate(expression, inputs, address) &&
           !(*address >> USER_ADDRESS_BITS);
}

static uint16_t stride_flag(uint64_t address, uint64_t next)
{
    uint64_t distance = MAX(address, next) - MIN(address, next);
    return distance <= LONGEST_STEP ? ACCESS_STEPS : distance > SHORTEST_LEAP ? ACCESS_LEAPS : 0;
}

/* The best that is to be had: the address itself, else the next, else a part of it. */
static void complete_by_replay(RawAccess *raw, const AccessRule *rule, ExpressionInputs inputs)
{
    uint64_t last = raw->address, next;
    bool has_last = last || replay(rule->replayed, inputs, &last);
    bool has_next = replay(rule->next, inputs, &next);
    bool is_partial = rule->replayed && rule->replayed->is_partial;
    if (has_next && !rule->next->is_partial && (!has_last || is_partial)) {
        *raw = (RawAccess){next, ACCESS_NEXT, rule->size};
    } else if (has_last) {
        raw->address = last;
        if (is_partial)
            *raw = (RawAccess){last, ACCESS_PARTIAL, rule->size};
        if (has_next && rule->next->is_partial == is_partial)
            raw->flags |= stride_flag(last, next);
    }
}

static RawAccess computed(AccessReader *reader, const Sample *sample, const Registers *registers,
                          const SampleKey *key)
{
    const AccessRule *rule = rule_for(reader, key);
    if (!are_current(registers, sample, key))
        return (RawAccess){0};
    RawAccess raw = {evaluate(&rule->address, registers, sample->ip), rule->flags, rule->size,
                     rule->word_offset};
    raw.has_value = rule->has_value && registers_get(registers, (uint64_t)rule->value, &raw.value);
    complete_by_replay(
        &raw, rule,
        (ExpressionInputs){registers->values, registers->known, sample->ip - rule->sampled_at});
    return raw;
}

/* A join waits on a word that holds the other thread's id, and never with the private flag. */
static bool is_join(const AccessReader *reader, const Sample *sample, const FutexCall *call)
{
    int32_t tid = (int32_t)call->value;
    return !call->is_private && tid > 2 && tid != sample->tid &&
           tasks_state(reader->resolver->tasks, sample->pid, tid, sample->time).comm;
}

static RawAccess futex_access(const AccessReader *reader, const Sample *sample,
                              const FutexCall *call, bool is_sure)
{
    uint16_t purpose = call->wakes                     ? ACCESS_WAKES
                       : is_join(reader, sample, call) ? ACCESS_JOINS
                                                       : 0;
    return (RawAccess){call->word, ACCESS_LOCK | (is_sure ? ACCESS_FUTEX : 0) | purpose,
                       sizeof(uint32_t)};
}

/* In the kernel, a sample's user registers are still the arguments of its system call. */
static RawAccess futex_word(AccessReader *reader, const Task *task, const Sample *sample)
{
    Machine machine = reader->code->machine;
    FutexCall futex;
    if (!futex_call_in(sample, machine, &futex))
        return (RawAccess){0};
    LocationId location = resolve_location(reader->resolver, task->state.user,
                                           sample_user_pc(sample, machine), false);
    SystemCall call = ask_oracle(reader, (CodeSite){location, .flags = ASKS_FOR_CALL})->call;
    if (call == CALL_NONE)
        return (RawAccess){0};
    return futex_access(reader, sample, &futex,
                        call == CALL_FUTEX || (call == CALL_BY_NUMBER && futex.is_private));
}

/* An address that needs no register is still known. */
static void forget_late_registers(AccessReader *reader, const Sample *sample, Registers *registers)
{
    Profile *profile = reader->resolver->profile;
    if (!sample->is_exact || !machine_is_x86(registers->machine) ||
        !registers_are_late(&profile->origin, sample->attr))
        return;
    registers->known = 0;
    if (!reader->has_warned)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: the registers of its precise samples were saved too late to give addresses "
                 "of locks or data; record without :p",
                 profile->origin.name);
    reader->has_warned = true;
}

static RawAccess find_raw_access(AccessReader *reader, const Task *task, const Sample *sample,
                                 const SampleKey *key)
{
    FutexCall futex;
    if (sample->attr->marker)
        return futex_call_of_marker(sample, reader->code->machine, &futex)
                   ? futex_access(reader, sample, &futex, true)
                   : (RawAccess){0};
    /* Recordings with DWARF stacks have these two fields too, with nothing in them. */
    if (sample->address && sample->data_source & (SOURCE_LOAD | SOURCE_STORE))
        return measured(reader, sample, key);
    if (sample->mode == MODE_KERNEL)
        return futex_word(reader, task, sample);
    Registers registers;
    if (sample->mode != MODE_USER || !sample_registers(sample, reader->code->machine, &registers))
        return (RawAccess){0};
    forget_late_registers(reader, sample, &registers);
    return computed(reader, sample, &registers, key);
}

/* A thread may sleep on a word of its own. The lock's is then in the frame of the lock function. */
static RawAccess prefer_frame(AccessReader *reader, RawAccess raw, const SavedFrames *saved)
{
    for (size_t i = 0; i < saved->count; i++) {
        CodeSite site = {saved->frames[i].location, .flags = ASKS_FOR_FRAME};
        uint64_t word =
            evaluate(&ask_oracle(reader, site)->rule.address, &saved->frames[i].registers, 0);
        if (word && word - raw.address + LARGEST_LOCK > 2 * (uint64_t)LARGEST_LOCK)
            return (RawAccess){word, raw.flags | ACCESS_LOCK | ACCESS_IN_FRAME, sizeof(uint32_t)};
        if (word)
            break;
    }
    return raw;
}

/* Its flags are zero if there is nothing to keep. */
static Access access_from(AccessReader *reader, const Task *task, LocationId location,
                          RawAccess raw)
{
    if (raw.flags & ACCESS_PARTIAL)
        return (Access){raw.address, .owner = (uint32_t)task->state.pid, .flags = raw.flags,
                        .size = raw.size};
    if (raw.address < LOWEST_ADDRESS)
        return raw.has_value ? loaded_values_stand_in(reader->values, location, raw.value)
                             : (Access){0};
    Access access = memory_map_locate(reader->memory, task, raw.address);
    access.size = raw.size;
    access.word_offset = raw.word_offset;
    access.flags = raw.flags;
    if (raw.has_value)
        access.flags |= loaded_values_change(reader->values, &access, raw.value);
    return access;
}

AccessId access_of_sample(AccessReader *reader, const Task *task, const Sample *sample,
                          const SampleKey *key, const SavedFrames *saved)
{
    Profile *profile = reader->resolver->profile;
    RawAccess raw = prefer_frame(reader, find_raw_access(reader, task, sample, key), saved);
    if (!(raw.flags & ACCESS_LOCK || profile->kept & KEEP_DATA))
        return 0;
    Access access = access_from(reader, task, key->location, raw);
    return access.flags ? profile_add_access(profile, &access) : 0;
}
