/* What DWARF says of a function's variables: which of them each register and stack slot holds. */
#pragma once

#include "fields/body.h"
#include "fields/types.h"

/* As a Claim's register, the canonical frame address. */
enum { FRAME_ADDRESS = MOST_REGISTERS };

/* At `reg` + `offset` there is a `type`: the variable itself, or what the variable points to. */
typedef struct {
    uint32_t first, end; /* instructions */
    uint32_t scope;
    Register reg;
    bool is_fixed; /* the variable stays there for all its life, so its address may be taken */
    int64_t offset;
    Type *type;
    const char *name;
} Claim;

typedef struct {
    const Claim *const *claims;
    uint32_t count;
} ClaimList;

typedef struct Claims Claims;

Claims *claims_new(Types *types, const Body *body, Dwarf_Die *function);
void claims_free(Claims *claims);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Claims, claims_free)

/* Both hold just before an instruction runs, and give outer scopes first. */
ClaimList claims_of_pointers(const Claims *claims, uint32_t index);
ClaimList claims_of_memory(const Claims *claims, uint32_t index);

/* Zero if the instruction is outside the variable's scope; else higher the deeper it is inlined. */
unsigned claim_rank(const Claims *claims, const Claim *claim, uint32_t index);

/* Whether the instruction's own source can name the variable, as it cannot one of a caller's. */
bool claim_is_visible(const Claims *claims, const Claim *claim, uint32_t index);
