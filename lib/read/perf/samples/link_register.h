/*
 * Call chains of POWER. After each interrupted address the kernel gives both the link register and
 * the slot where a function saves it, since it cannot tell which has the return address. In a leaf
 * both are callers. Otherwise one is a copy of the other, stale, or in the kernel's part zeroed.
 */
#pragma once

#include "read/perf/samples/chain_code.h"

/* The chain without the words that are no callers. It is kept in `words`. */
Cursor chain_without_stale_links(ChainCode *code, const Task *task, Cursor chain, GArray *words);
