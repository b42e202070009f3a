/* What a run-time data address is part of: a module's statics, shared memory, or private memory. */
#pragma once

#include "read/perf/samples/code_view.h"
#include "read/perf/samples/resolver.h"

typedef struct MemoryMap MemoryMap;

MemoryMap *memory_map_new(const Resolver *resolver, const CodeView *code);
void memory_map_free(MemoryMap *map);

/* An Access that says where, but not yet how. */
Access memory_map_locate(MemoryMap *map, const Task *task, uint64_t address);
