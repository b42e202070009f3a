/* What a run-time data address is part of: a module's statics, shared memory, or private memory. */
#pragma once

#include "read/perf/samples/resolver.h"

/* The recording's code. All but `store` is used under that store's lock. */
typedef struct {
    ImageStore *store;
    Profile *modules; /* has the recording's events and modules, with the same ids */
    Images *images;
    const CodeOracle *oracle;
    void *state; /* the oracle's, or NULL */
} CodeView;

typedef struct MemoryMap MemoryMap;

MemoryMap *memory_map_new(const Places *places, const CodeView *code);
void memory_map_free(MemoryMap *map);

/* An Access that says where, but not yet how. */
Access memory_map_locate(MemoryMap *map, const Task *task, uint64_t address);
