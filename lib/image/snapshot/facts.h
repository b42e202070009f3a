/* Looking things up in Facts of one kind that are in order of address. */
#pragma once

#include "code/code.h"
#include "profile/snapshot.h"

/* Of the facts that start at `address` or below the last, if it holds the address; else NULL. */
const Fact *fact_holding(GArray *facts, uint64_t address);

/* The last that starts at that very address, or NULL. */
const Fact *fact_at(GArray *facts, uint64_t address);

/* The list of facts at an address. Of several, from packs that were added up, the last. */
const Fact *fact_list_at(GArray *facts, uint64_t address, size_t *count);

/* The FACT_INSTRUCTIONs from index `first` up to `end` as a function; NULL if there are none. */
Function *facts_parse(Machine machine, const GArray *facts, guint first, guint end);
