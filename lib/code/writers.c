#include "code/writers.h"

/* It is a key, so it has no padding. */
typedef struct {
    uint64_t before;
    Storage storage;
} WriterQuestion;

void writer_search_init(WriterSearch *search, const Function *function, int64_t steps)
{
    *search = (WriterSearch){function, steps};
    interner_init(&search->questions, sizeof(WriterQuestion), sizeof(WriterQuestion));
}

void writer_search_clear(WriterSearch *search)
{
    interner_clear(&search->questions);
}

void writer_search_ask(WriterSearch *search, uint32_t before, Storage storage)
{
    if (storage.reg != NO_REGISTER)
        interner_add(&search->questions, &(WriterQuestion){before, storage},
                     sizeof(WriterQuestion));
}

/* The next instruction that may run just before the given one, or NULL. */
static const Instruction *next_way_in(WriterSearch *search, uint32_t index)
{
    Indexes before = function_predecessors(search->function, index);
    uint32_t way = search->way++;
    if (!before.count)
        return index && !way ? search->dispatch : NULL;
    if (way == before.count || (search->stops_at_joins && before.count > 1))
        return NULL;
    return function_instruction(search->function, indexes_at(before, way));
}

static bool loses_slot(const WriterSearch *search, const Instruction *instruction, Storage slot)
{
    bool changes_base =
        instruction->writes & register_bit((Register)slot.reg) && instruction->flow != FLOW_CALL;
    return instruction->flow == FLOW_UNKNOWN || (changes_base && !search->ignores_base_changes);
}

static bool writes_slot(const Instruction *instruction, Storage slot, Register *stored)
{
    const MemoryOperand *memory = &instruction->memory;
    uint64_t offset = (uint64_t)slot.displacement - (uint64_t)memory->displacement;
    if (!memory->writes || memory->base != slot.reg || memory->index != NO_REGISTER ||
        offset >= MAX(memory->size, 1U))
        return false;
    if (instruction->effect.kind == EFFECT_STORE && (offset == 0 || offset == memory->size / 2))
        *stored = offset ? instruction->effect.other : instruction->effect.source;
    return true;
}

bool writer_search_next(WriterSearch *search, LastWrite *writer)
{
    while (search->question < search->questions.count && search->steps_left > 0) {
        const WriterQuestion *question = interner_item(&search->questions, search->question);
        const Instruction *instruction = next_way_in(search, (uint32_t)question->before);
        if (!instruction) {
            search->question++;
            search->way = 0;
            continue;
        }
        search->steps_left--;
        Storage storage = question->storage;
        if (storage.is_slot && loses_slot(search, instruction, storage))
            continue;
        *writer = (LastWrite){instruction->index, storage, NO_REGISTER};
        if (storage.is_slot ? writes_slot(instruction, storage, &writer->stored)
                            : instruction->writes & register_bit((Register)storage.reg))
            return true;
        writer_search_ask(search, writer->index, storage);
    }
    return false;
}
