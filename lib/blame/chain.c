#include "blame/chain.h"

#include "code/writers.h"

enum { MOST_STEPS = 1 << 13, UNREACHED = INT32_MAX };

/* A search for the loads that give one access its pointer. */
typedef struct {
    const Function *function;
    const uint32_t *distances;
    WriterSearch writers;
    uint32_t user;
    const Instruction *nearest; /* the nearest to the function's start, if nearer than the user */
    const Instruction *other;
} Search;

static uint32_t *distances_from_start(const Function *function)
{
    uint32_t *distances = g_new(uint32_t, function->count);
    g_autofree uint32_t *queue = g_new0(uint32_t, function->count);
    for (uint32_t i = 0; i < function->count; i++)
        distances[i] = i ? UNREACHED : 0;
    /* What a gap or a computed jump leads to is a start too. */
    for (uint32_t start = 0, head = 0, tail = 0; start < function->count; start++) {
        if (start && distances[start] != UNREACHED)
            continue;
        distances[start] = start;
        for (queue[tail++] = start; head < tail; head++) {
            Indexes next = function_successors(function, queue[head]);
            for (uint32_t i = 0; i < next.count; i++) {
                if (distances[indexes_at(next, i)] != UNREACHED)
                    continue;
                distances[indexes_at(next, i)] = distances[queue[head]] + 1;
                queue[tail++] = indexes_at(next, i);
            }
        }
    }
    return distances;
}

static void ask(Search *search, uint32_t before, Register reg)
{
    writer_search_ask(&search->writers, before, storage_register(reg));
}

/* A register that is scaled is an index, not a pointer. */
static void ask_of_sum(Search *search, uint32_t index, Register base, Register other, int scale)
{
    ask(search, index, base);
    if (scale == 1)
        ask(search, index, other);
}

static void add_load(Search *search, uint32_t index)
{
    const Instruction *load = function_instruction(search->function, index),
                      *nearest = search->nearest;
    uint32_t bound = nearest ? nearest->index : search->user;
    if (search->distances[index] < search->distances[bound]) {
        search->nearest = load;
        load = nearest;
    }
    if (!search->other && load != search->nearest)
        search->other = load;
}

static void follow_load(Search *search, uint32_t index, bool is_second)
{
    const Instruction *load = function_instruction(search->function, index);
    int word = machine_facts(search->function->machine)->pointer_size;
    int64_t displacement = (int64_t)((uint64_t)load->memory.displacement + (is_second ? word : 0));
    if (load->memory.size && load->memory.size < word)
        return;
    if (!function_is_stack_slot(search->function, &load->memory))
        add_load(search, index);
    else if (!load->memory.step)
        writer_search_ask(&search->writers, index, storage_slot(load->memory.base, displacement));
}

static void follow_register(Search *search, uint32_t index, Register reg)
{
    const Instruction *writer = function_instruction(search->function, index);
    const Effect *effect = &writer->effect;
    if (effect->kind == EFFECT_LOAD && (reg == effect->destination || reg == effect->other)) {
        follow_load(search, index, reg == effect->other);
    } else if (writer->memory.step && reg == writer->memory.base) {
        ask(search, index, reg);
    } else if (reg != effect->destination) {
        return;
    } else if (effect->kind == EFFECT_SUM || effect->kind == EFFECT_SELECT) {
        ask_of_sum(search, index, effect->source, effect->other,
                   effect->kind == EFFECT_SUM ? effect->scale : 1);
    } else if (effect->kind == EFFECT_ADD_LOADED) {
        ask(search, index, effect->source);
        follow_load(search, index, false);
    }
}

static Search search_from(const Function *function, const uint32_t *distances,
                          const Instruction *user)
{
    Search search = {function, distances, .user = user->index};
    writer_search_init(&search.writers, function, MOST_STEPS);
    if (instruction_accesses_memory(user) && !function_is_stack_slot(function, &user->memory))
        ask_of_sum(&search, search.user, user->memory.base, user->memory.index, user->memory.scale);
    for (LastWrite writer; writer_search_next(&search.writers, &writer);) {
        if (writer.storage.is_slot)
            ask(&search, writer.index, writer.stored);
        else
            follow_register(&search, writer.index, (Register)writer.storage.reg);
    }
    writer_search_clear(&search.writers);
    return search;
}

Chain chain_find(const Function *function, const Instruction *access)
{
    g_autofree uint32_t *distances = distances_from_start(function);
    const Instruction *backwards[LONGEST_CHAIN];
    Chain chain = {.count = 0};
    for (const Instruction *link = access; link && chain.count < LONGEST_CHAIN;) {
        Search search = search_from(function, distances, link);
        if (link == access)
            chain.alternative = search.other;
        backwards[chain.count++] = link;
        link = search.nearest;
    }
    for (uint32_t i = 0; i < chain.count; i++)
        chain.links[i] = backwards[chain.count - 1 - i];
    return chain;
}
