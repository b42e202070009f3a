/*
 * perf annotate's browser shows an offset only where a jump lands, but a profile knows an
 * instruction by its address. The others get offsets that keep them in order, and that no jump to
 * code out of view leads to. Where instructions are all of one size, these are the true ones.
 */
#pragma once

#include "read/text/disassembly.h"

void offsets_estimate(ShownInstruction *instructions, size_t count, Machine machine);
