#include "locks/references.h"

enum { MOST_LOADS = 3 }; /* that are followed back from an address */

typedef struct {
    const Function *function;
    const Values *values;
} Code;

static uint64_t mix(Reference reference, uint64_t more)
{
    uint64_t words[] = {reference.kind, reference.base, (uint64_t)reference.offset, more};
    return interner_hash(words, sizeof words) | UINT64_C(1) << 32;
}

static Reference of_address(Code code, SymbolicAddress address, unsigned loads);

static Reference of_origin(Code code, uint32_t origin, unsigned loads)
{
    if (origin == ORIGIN_UNKNOWN)
        return (Reference){REFERENCE_UNKNOWN};
    if (origin == ORIGIN_ZERO || origin == ORIGIN_IMAGE)
        return (Reference){REFERENCE_GLOBAL};
    const MachineFacts *facts = machine_facts(code.function->machine);
    for (uint8_t i = 0; i < facts->argument_count; i++)
        if (values_before(code.values, 0, facts->arguments[i]).origin == origin)
            return (Reference){REFERENCE_ARGUMENT, i};
    const Instruction *writer = values_writer(code.values, origin);
    Reference source = {REFERENCE_UNKNOWN};
    if (writer && writer->effect.kind == EFFECT_LOAD && writer->effect.other == NO_REGISTER &&
        loads)
        source = of_address(code, values_address(code.values, writer->index), loads - 1);
    if (!source.kind)
        return (Reference){REFERENCE_LOCAL, origin};
    return (Reference){source.kind == REFERENCE_GLOBAL ? REFERENCE_GLOBAL : REFERENCE_LOCAL,
                       mix(source, 0)};
}

static Reference of_address(Code code, SymbolicAddress address, unsigned loads)
{
    Reference reference = of_origin(code, address.base, loads);
    if (reference.kind && address.scale)
        reference =
            (Reference){REFERENCE_LOCAL,
                        mix(reference, mix(of_origin(code, address.index, loads), address.scale))};
    reference.offset = address.offset;
    return reference;
}

Reference reference_of(const Function *function, const Values *values, SymbolicAddress address)
{
    return of_address((Code){function, values}, address, MOST_LOADS);
}

Reference reference_in_argument(const Function *function, const Values *values, uint32_t at,
                                uint64_t index)
{
    const MachineFacts *facts = machine_facts(function->machine);
    if (index >= facts->argument_count)
        return (Reference){REFERENCE_UNKNOWN};
    SymbolicValue value = values_before(values, at, facts->arguments[index]);
    return reference_of(function, values,
                        (SymbolicAddress){value.origin, ORIGIN_ZERO, 0, value.offset});
}

Reference reference_in_caller(const Function *caller, const Values *values, uint32_t at,
                              Reference callees)
{
    if (callees.kind != REFERENCE_ARGUMENT)
        return callees.kind == REFERENCE_GLOBAL ? callees : (Reference){REFERENCE_UNKNOWN};
    Reference argument = reference_in_argument(caller, values, at, callees.base);
    argument.offset = (int64_t)((uint64_t)argument.offset + (uint64_t)callees.offset);
    return argument;
}
