#include "image/snapshot/facts.h"

#include "image/ranges.h"

const Fact *fact_holding(GArray *facts, uint64_t address)
{
    const Fact *fact = last_up_to_address(facts, address);
    return fact && address - fact->address < fact->size ? fact : NULL;
}

const Fact *fact_at(GArray *facts, uint64_t address)
{
    const Fact *fact = last_up_to_address(facts, address);
    return fact && fact->address == address ? fact : NULL;
}

const Fact *fact_list_at(GArray *facts, uint64_t address, size_t *count)
{
    const Fact *first = fact_at(facts, address);
    for (*count = first != NULL; first && !first->text && first > (const Fact *)facts->data;
         first--)
        ++*count;
    return first;
}

Function *facts_parse(Machine machine, const GArray *facts, guint first, guint end)
{
    if (first >= end)
        return NULL;
    g_autofree InstructionText *texts = g_new(InstructionText, end - first);
    for (guint i = first; i < end; i++) {
        const Fact *fact = &g_array_index(facts, Fact, i);
        texts[i - first] = (InstructionText){fact->address, fact->text ?: "", fact->number};
    }
    return function_parse(machine, texts, end - first);
}
