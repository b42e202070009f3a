#include "read/perf/samples/accesses.h"

enum {
    LOWEST_ADDRESS = 4096,
    LONGEST_INSTRUCTION = 15,
    ASKS_FOR_CALL = 1 << 15, /* among a CodeSite's flags */
};

/* A memory sample's data source. */
enum { SOURCE_LOAD = 1 << 1, SOURCE_STORE = 1 << 2, SOURCE_LOCKED = 1 << 25 };

/* The second argument of futex(2). */
enum {
    FUTEX_COMMANDS = 0x7f,
    FUTEX_IS_PRIVATE = 0x80,
    FUTEX_OPERATIONS = 0x200,
    FUTEX_LAST_COMMAND = 13,
    FUTEX_WAITING = 1 << 0 | 1 << 6 | 1 << 8 | 1 << 9 | 1 << 11 | 1 << 13, /* a bit a command */
};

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
};

/* An Access by its run-time address. It is none if its address is zero. */
typedef struct {
    uint64_t address;
    uint16_t flags;
    uint16_t size;
    int16_t word_offset;
} RawAccess;

AccessReader *access_reader_new(Resolver *resolver, const CodeView *code)
{
    AccessReader *reader = g_new(AccessReader, 1);
    *reader = (AccessReader){resolver, code, memory_map_new(resolver, code)};
    interner_init(&reader->sites, sizeof(CodeSite), sizeof(KnownSite));
    return reader;
}

void access_reader_free(AccessReader *reader)
{
    if (!reader)
        return;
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

static RawAccess computed(AccessReader *reader, const Sample *sample, const Registers *registers,
                          const SampleKey *key)
{
    const AccessRule *rule = rule_for(reader, key);
    const AddressSum *sum = &rule->address;
    uint64_t address = (uint64_t)sum->displacement + (sum->is_from_ip ? sample->ip : 0);
    if (!sum->is_known || !are_current(registers, sample, key) ||
        !add_register(registers, sum->base, 1, &address) ||
        !add_register(registers, sum->index, sum->scale, &address))
        return (RawAccess){0};
    return (RawAccess){registers->machine == MACHINE_I386 ? (uint32_t)address : address,
                       rule->flags, rule->size, rule->word_offset};
}

static bool call_arguments(const Registers *registers, uint64_t arguments[3])
{
    static const Register places[][3] = {
        [MACHINE_X86_64] = {5, 4, 1},
        [MACHINE_I386] = {3, 1, 2},
        [MACHINE_AARCH64] = {0, 1, 2},
        [MACHINE_PPC64] = {3, 4, 5},
    };
    for (size_t i = 0; i < 3; i++)
        if (!registers_get(registers, (uint64_t)places[registers->machine][i], &arguments[i]))
            arguments[i] = 0;
    return arguments[0] && arguments[0] % sizeof(uint32_t) == 0 &&
           (uint32_t)arguments[1] < FUTEX_OPERATIONS &&
           (arguments[1] & FUTEX_COMMANDS) <= FUTEX_LAST_COMMAND;
}

/* A join waits on a word that holds the other thread's id, and never with the private flag. */
static bool is_join(const AccessReader *reader, const Sample *sample, const uint64_t arguments[3])
{
    int32_t tid = (int32_t)arguments[2];
    return !(arguments[1] & FUTEX_IS_PRIVATE) && tid > 2 && tid != sample->tid &&
           tasks_state(reader->resolver->tasks, sample->pid, tid, sample->time).comm;
}

/* In the kernel, a sample's user registers are still the arguments of its system call. */
static RawAccess futex_word(AccessReader *reader, const Task *task, const Sample *sample,
                            const Registers *registers)
{
    uint64_t arguments[3];
    if (!call_arguments(registers, arguments))
        return (RawAccess){0};
    LocationId location =
        resolve_location(reader->resolver, task->state.user, registers->pc, false);
    SystemCall call = ask_oracle(reader, (CodeSite){location, .flags = ASKS_FOR_CALL})->call;
    if (call == CALL_NONE)
        return (RawAccess){0};
    RawAccess raw = {arguments[0], ACCESS_LOCK, sizeof(uint32_t)};
    if (call == CALL_FUTEX || (call == CALL_BY_NUMBER && arguments[1] & FUTEX_IS_PRIVATE))
        raw.flags |= ACCESS_FUTEX;
    if (!(FUTEX_WAITING >> (arguments[1] & FUTEX_COMMANDS) & 1))
        raw.flags |= ACCESS_WAKES;
    else if (is_join(reader, sample, arguments))
        raw.flags |= ACCESS_JOINS;
    return raw;
}

static RawAccess find_raw_access(AccessReader *reader, const Task *task, const Sample *sample,
                                 const SampleKey *key)
{
    /* Recordings with DWARF stacks have these two fields too, with nothing in them. */
    if (sample->address && sample->data_source & (SOURCE_LOAD | SOURCE_STORE))
        return measured(reader, sample, key);
    Registers registers;
    if (!sample_registers(sample, reader->code->machine, &registers))
        return (RawAccess){0};
    if (sample->mode == MODE_KERNEL)
        return futex_word(reader, task, sample, &registers);
    return sample->mode == MODE_USER ? computed(reader, sample, &registers, key) : (RawAccess){0};
}

AccessId access_of_sample(AccessReader *reader, const Task *task, const Sample *sample,
                          const SampleKey *key)
{
    Profile *profile = reader->resolver->profile;
    RawAccess raw = find_raw_access(reader, task, sample, key);
    if (raw.address < LOWEST_ADDRESS || !(raw.flags & ACCESS_LOCK || profile->kept & KEEP_DATA))
        return 0;
    Access access = memory_map_locate(reader->memory, task, raw.address);
    access.flags = raw.flags;
    access.size = raw.size;
    access.word_offset = raw.word_offset;
    AccessId id = profile_add_access(profile, &access);
    profile->lost.accesses += !id;
    return id;
}
