/* Working out what a listing leaves unsaid, and a pack states. */
#pragma once

#include "image/symbols/symbol_table.h"

/*
 * Makes one fact of those that repeat an address, sets the machine and byte order, and returns the
 * functions, each with its extent. The facts must be in order of address.
 */
SymbolTable *listing_complete(Snapshot *listing, const Origin *origin);

/* opreport writes zeroes for the code of files that it could not read. */
bool listed_code_is_blank(const Snapshot *listing, const Fact *code);
