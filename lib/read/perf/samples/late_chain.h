/*
 * The address of a precise sample is the hardware's, but its call chain is from the interrupt that
 * follows. With IBS that is hundreds of instructions later, and often in another function.
 */
#pragma once

#include "read/perf/format/sample.h"
#include "read/perf/samples/chain_code.h"

/* The chain as it is inferred to have been at the sample: that one's own, or one in `words`. */
Cursor chain_at_sample(ChainCode *code, const Task *task, const Sample *sample, GArray *words);
