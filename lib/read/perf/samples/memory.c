#include "read/perf/samples/memory.h"

#include "read/perf/processes/load.h"

enum {
    PAGE_BITS = 12,
    PAGE_CACHE_SIZE = 1 << 12,
    MOST_SEGMENTS = 8, /* mappings from a module's code up to the end of its data */
};

typedef struct {
    uint64_t mapping;
    Load load;
} KnownLoad;

typedef struct {
    uint64_t page;
    SpaceId space;
    Access place; /* without its address, or a pid */
} CachedPage;

struct MemoryMap {
    const Resolver *resolver;
    const CodeView *code;
    Interner loads;
    CachedPage recent_pages[PAGE_CACHE_SIZE];
};

MemoryMap *memory_map_new(const Resolver *resolver, const CodeView *code)
{
    MemoryMap *map = g_new0(MemoryMap, 1);
    map->resolver = resolver;
    map->code = code;
    interner_init(&map->loads, sizeof(uint64_t), sizeof(KnownLoad));
    return map;
}

void memory_map_free(MemoryMap *map)
{
    interner_clear(&map->loads);
    g_free(map);
}

static Load load_of(MemoryMap *map, const Mapping *mapping)
{
    uint32_t count = map->loads.count;
    KnownLoad *known = interner_get(&map->loads, &(uint64_t){(uintptr_t)mapping}, sizeof(uint64_t));
    if (map->loads.count > count) {
        image_store_lock(map->code->store);
        known->load = load_from_mapping(images_get(map->code->images, mapping->module),
                                        mapping->start, mapping->end, mapping->offset);
        image_store_unlock(map->code->store);
    }
    return known->load;
}

/* Statics lie at a known distance above their code, whether or not their mapping was recorded. */
static bool find_static(MemoryMap *map, SpaceId space, uint64_t page, Access *place)
{
    uint64_t below = page, start;
    for (int i = 0; i < MOST_SEGMENTS; i++, below = start - 1) {
        const Mapping *mapping = tasks_mapping_below(map->resolver->tasks, space, below, &start);
        if (!mapping)
            return false;
        if (profile_module(map->resolver->profile, mapping->module)->kind != MODULE_FILE)
            continue;
        Load load = load_of(map, mapping);
        *place = (Access){.bias = load.bias, .module = mapping->module, .kind = MEMORY_STATIC};
        return page - load.bias < load.end;
    }
    return false;
}

/* The oldest records have neither flags nor an inode, and only the name can tell. */
static bool is_shared(const Mapping *mapping, const char *path)
{
    return mapping->is_shared || (!mapping->inode && (g_str_has_prefix(path, "/SYSV") ||
                                                      g_str_has_prefix(path, "/dev/shm/") ||
                                                      g_str_equal(path, "/dev/zero (deleted)")));
}

static Access find_place(MemoryMap *map, SpaceId space, uint64_t page)
{
    const Mapping *mapping = tasks_mapping(map->resolver->tasks, space, page);
    Access place;
    if (mapping && is_shared(mapping, profile_string(map->resolver->profile, mapping->path)))
        return (Access){.bias = mapping->start - mapping->offset,
                        .owner = mapping->device * 0x9e3779b97f4a7c15 + mapping->inode,
                        .mapping = mapping->path,
                        .kind = MEMORY_SHARED};
    if (find_static(map, space, page, &place))
        return place;
    /* Its name would only split it: the heap is "//anon" until it grows, and then "[heap]". */
    if (mapping)
        return (Access){.kind = MEMORY_PRIVATE};
    return (Access){.kind = page >> 63 ? MEMORY_KERNEL : MEMORY_UNKNOWN};
}

Access memory_map_locate(MemoryMap *map, const Task *task, uint64_t address)
{
    uint64_t page = address >> PAGE_BITS;
    SpaceId space = task->state.user;
    CachedPage *cached = &map->recent_pages[(page + space) % PAGE_CACHE_SIZE];
    if (!cached->place.kind || cached->page != page || cached->space != space)
        *cached = (CachedPage){page, space, find_place(map, space, page << PAGE_BITS)};
    Access access = cached->place;
    access.address = address - access.bias;
    if (access.kind != MEMORY_SHARED && access.kind != MEMORY_KERNEL)
        access.owner = (uint32_t)task->state.pid;
    return access;
}
