/*
 * Call chains of POWER. After each interrupted address the kernel gives both the link register and
 * the slot where a function saves it, since it cannot tell which has the return address. In a leaf
 * both are callers. Otherwise one is a copy of the other, stale, or in the kernel's part zeroed.
 */
#pragma once

#include "read/perf/samples/code_view.h"
#include "read/perf/samples/resolver.h"

typedef struct ChainMender ChainMender;

/* NULL for any other machine. */
ChainMender *chain_mender_new(Resolver *resolver, const CodeView *code);
void chain_mender_free(ChainMender *mender);

/* The chain without the words that are no callers. It lasts until the next call. */
Cursor chain_mend(ChainMender *mender, const Task *task, Cursor chain);
