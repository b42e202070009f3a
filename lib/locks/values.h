/*
 * Which registers hold the same value, give or take a constant, throughout a function. This is
 * what shows that two instructions touch one word, and where its address is at a third.
 */
#pragma once

#include "read/read.h"

/* A value is an origin plus a constant. Other origins each stand for a register at one place. */
enum { ORIGIN_UNKNOWN, ORIGIN_ZERO, ORIGIN_IMAGE };

typedef struct {
    uint32_t origin;
    int32_t offset;
} SymbolicValue;

/* base + index * scale + offset, by their origins. It has no padding. */
typedef struct {
    uint32_t base; /* ORIGIN_UNKNOWN if the address is */
    uint32_t index;
    uint64_t scale;
    int64_t offset;
} SymbolicAddress;

typedef struct Values Values;

/* Never NULL. In a function that is too large or tangled, all values are unknown. */
Values *values_new(const Function *function);
void values_free(Values *values);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Values, values_free)

SymbolicValue values_before(const Values *values, uint32_t at, Register reg);

/* The address of the memory that an instruction touches. */
SymbolicAddress values_address(const Values *values, uint32_t at);

/* Whether an address is a constant away from one of the function's arguments. */
bool values_is_argument(const Values *values, SymbolicAddress address);

/* The instruction that wrote an origin, or NULL if it is an argument, a constant or a merger. */
const Instruction *values_writer(const Values *values, uint32_t origin);

/* The first argument of the call at `at`, as an address. */
SymbolicAddress values_first_argument(const Values *values, uint32_t at);

/* Whether an address is a constant away from the function's own first argument. */
bool values_is_first_argument(const Values *values, SymbolicAddress address);

/* Whether it is in the function's own frame. */
bool values_is_local(const Values *values, SymbolicAddress address);

/*
 * An address in terms of the registers just before or after an instruction. If it is in the image,
 * the displacement is still a link-time address.
 */
AddressSum values_express(const Values *values, SymbolicAddress address, uint32_t at,
                          bool is_after);

static inline bool addresses_share_base(SymbolicAddress a, SymbolicAddress b)
{
    return a.base && a.base == b.base && a.index == b.index && a.scale == b.scale;
}
