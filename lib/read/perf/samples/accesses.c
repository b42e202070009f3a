#include "read/perf/samples/accesses.h"

enum {
    LOWEST_ADDRESS = 4096,
    LONGEST_INSTRUCTION = 15,
    ASKS_FOR_CALL = 1 << 15, /* among a question's flags */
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
} Question;

typedef struct {
    Question question;
    AccessRule rule;
    SystemCall call;
} Answer;

struct AccessReader {
    Places *places;
    Machine machine;
    const CodeView *code;
    MemoryMap *memory;
    Interner answers;
};

/* An Access that has yet to be placed. It is none if its address is zero. */
typedef struct {
    uint64_t address;
    uint16_t flags;
    uint16_t size;
    int16_t word_offset;
} Touch;

AccessReader *access_reader_new(Places *places, Machine machine, const CodeView *code)
{
    AccessReader *reader = g_new(AccessReader, 1);
    *reader = (AccessReader){places, machine, code, memory_map_new(places, code)};
    interner_init(&reader->answers, sizeof(Question), sizeof(Answer));
    return reader;
}

void access_reader_free(AccessReader *reader)
{
    if (!reader)
        return;
    interner_clear(&reader->answers);
    memory_map_free(reader->memory);
    g_free(reader);
}

static const Answer *ask(AccessReader *reader, Question question)
{
    const CodeView *code = reader->code;
    uint32_t known = reader->answers.count;
    Answer *answer = interner_get(&reader->answers, &question, sizeof question);
    if (reader->answers.count == known || !code->state)
        return answer;
    Location location = *profile_location(reader->places->profile, question.location);
    location.symbol = 0; /* its strings are not ours */
    image_store_lock(code->store);
    SampleKey sample = {.event = question.event,
                        .location = profile_add_location(code->modules, &location),
                        .flags = question.flags};
    if (question.flags & ASKS_FOR_CALL)
        answer->call = code->oracle->call_before(code->state, sample.location);
    else
        answer->rule = code->oracle->access_at(code->state, &sample);
    image_store_unlock(code->store);
    return answer;
}

static const AccessRule *rule_for(AccessReader *reader, const SampleKey *key)
{
    return &ask(reader, (Question){key->location, key->event, key->flags})->rule;
}

static Touch measured(AccessReader *reader, const Sample *sample, const SampleTail *tail,
                      const SampleKey *key)
{
    Touch touch = {sample->address, ACCESS_MEASURED};
    if (tail->data_source & SOURCE_LOAD)
        touch.flags |= ACCESS_READ;
    if (tail->data_source & (SOURCE_STORE | SOURCE_LOCKED))
        touch.flags |= ACCESS_WRITE;
    SampleKey exact = {key->event, .location = key->location, .flags = SAMPLE_EXACT};
    const AccessRule *rule = rule_for(reader, &exact);
    if (rule->size) {
        touch.flags |= rule->flags;
        touch.size = rule->size;
        touch.word_offset = rule->word_offset;
    }
    return touch;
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

static Touch computed(AccessReader *reader, const Sample *sample, const Registers *registers,
                      const SampleKey *key)
{
    const AccessRule *rule = rule_for(reader, key);
    const AddressSum *sum = &rule->address;
    uint64_t address = (uint64_t)sum->displacement + (sum->is_from_ip ? sample->ip : 0);
    if (!sum->is_known || !are_current(registers, sample, key) ||
        !add_register(registers, sum->base, 1, &address) ||
        !add_register(registers, sum->index, sum->scale, &address))
        return (Touch){0};
    return (Touch){registers->machine == MACHINE_I386 ? (uint32_t)address : address, rule->flags,
                   rule->size, rule->word_offset};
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
           tasks_state(reader->places->tasks, sample->pid, tid, sample->time).comm;
}

/* In the kernel, a sample's user registers are still the arguments of its system call. */
static Touch futex_word(AccessReader *reader, const Task *task, const Sample *sample,
                        const Registers *registers)
{
    uint64_t arguments[3];
    if (!call_arguments(registers, arguments))
        return (Touch){0};
    LocationId location = places_location(reader->places, task->state.user, registers->pc, false);
    SystemCall call = ask(reader, (Question){location, .flags = ASKS_FOR_CALL})->call;
    if (call == CALL_NONE)
        return (Touch){0};
    Touch touch = {arguments[0], ACCESS_LOCK, sizeof(uint32_t)};
    if (call == CALL_FUTEX || (call == CALL_BY_NUMBER && arguments[1] & FUTEX_IS_PRIVATE))
        touch.flags |= ACCESS_FUTEX;
    if (!(FUTEX_WAITING >> (arguments[1] & FUTEX_COMMANDS) & 1))
        touch.flags |= ACCESS_WAKES;
    else if (is_join(reader, sample, arguments))
        touch.flags |= ACCESS_JOINS;
    return touch;
}

static Touch find_touch(AccessReader *reader, const Task *task, const Sample *sample,
                        const SampleTail *tail, const SampleKey *key)
{
    /* Recordings with DWARF stacks have these two fields too, with nothing in them. */
    if (sample->address && tail->data_source & (SOURCE_LOAD | SOURCE_STORE))
        return measured(reader, sample, tail, key);
    Registers registers;
    if (!sample_registers(sample, tail, reader->machine, &registers))
        return (Touch){0};
    if (sample->mode == MODE_KERNEL)
        return futex_word(reader, task, sample, &registers);
    return sample->mode == MODE_USER ? computed(reader, sample, &registers, key) : (Touch){0};
}

AccessId access_of_sample(AccessReader *reader, const Task *task, const Sample *sample,
                          const SampleTail *tail, const SampleKey *key)
{
    Profile *profile = reader->places->profile;
    Touch touch = find_touch(reader, task, sample, tail, key);
    if (touch.address < LOWEST_ADDRESS || !(touch.flags & ACCESS_LOCK || profile->kept & KEEP_DATA))
        return 0;
    Access access = memory_map_locate(reader->memory, task, touch.address);
    access.flags = touch.flags;
    access.size = touch.size;
    access.word_offset = touch.word_offset;
    AccessId id = profile_add_access(profile, &access);
    profile->lost.accesses += !id;
    return id;
}
