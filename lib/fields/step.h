/* What one instruction does to the types of the values in registers and on the stack. */
#pragma once

#include "fields/catalog.h"
#include "fields/claims.h"
#include "fields/values.h"

typedef struct {
    Image *image;
    Catalog *catalog;
    Dwarf_Die unit;
    const Body *body;
    const Claims *claims;
    const MachineFacts *facts;
    uint64_t table_address;
    bool has_fixed_addresses; /* a plain number may be an address */
} Stepper;

enum { MOST_READINGS = 6 };

/* The typed pointers that the address of an access may be. They do not all fit the access. */
typedef struct {
    TypedValue pointers[MOST_READINGS];
    int count;
    bool needs_source; /* there were other types, which are not among these */
} Readings;

/* Corrects the registers by what DWARF says of them just before an instruction. */
void step_apply_claims(const Stepper *stepper, State *state, uint32_t index);

void step_read_address(const Stepper *stepper, const State *state, uint32_t index,
                       Readings *readings);

/* Adds the pointers to void that the address is made from, for casts. Returns the address's kind.
 */
ValueKind step_read_untyped(const Stepper *stepper, const State *state, uint32_t index,
                            Readings *readings);

/* The typed pointer that is the first argument of a call, if there is one. */
void step_read_argument(const Stepper *stepper, const State *state, Readings *readings);

void step_execute(const Stepper *stepper, State *state, uint32_t index);

/* Of a pair of registers that are loaded or stored together, the bytes of the first. */
static inline int64_t access_size(const Instruction *instruction)
{
    const Effect *effect = &instruction->effect;
    bool is_pair = (effect->kind == EFFECT_LOAD || effect->kind == EFFECT_STORE) &&
                   effect->other != NO_REGISTER;
    return MAX(instruction->memory.size / (is_pair ? 2 : 1), 1);
}
