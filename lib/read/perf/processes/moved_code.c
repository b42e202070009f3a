#include "read/perf/processes/moved_code.h"

#include "base/pages.h"

enum { MOST_PIECES = 16 };

static Mapping *mapping_at(const AddressSpaces *all, uint32_t index)
{
    return &g_array_index(all->mappings, Mapping, index);
}

static const Module *module_of(const AddressSpaces *all, uint32_t index)
{
    return profile_module(all->profile, mapping_at(all, index)->module);
}

/* Anonymous memory, or a temporary file, as on hugetlbfs or from memfd_create(). */
static bool may_be_copy(const AddressSpaces *all, uint32_t index)
{
    const Mapping *mapping = mapping_at(all, index);
    const char *path = profile_string(all->profile, mapping->path);
    return !mapping->in_kernel && (path_is_anonymous(path) || g_str_has_prefix(path, "/memfd:") ||
                                   (g_str_has_suffix(path, " (deleted)") && strstr(path, "huge")));
}

static bool is_original(const AddressSpaces *all, uint32_t index)
{
    return module_of(all, index)->kind == MODULE_FILE && !may_be_copy(all, index);
}

/* A module of its own, so that its samples must show by themselves that they fit the file. */
static uint32_t add_unproved_copy(const AddressSpaces *all, uint32_t original)
{
    Mapping copy = *mapping_at(all, original);
    Module module = *module_of(all, original);
    module.start = copy.offset + (copy.end - copy.start);
    copy.module = profile_add_module(all->profile, &module);
    g_array_append_val(all->mappings, copy);
    return all->mappings->len - 1;
}

/*
 * A program is never unloaded, so what is mapped over its code is that code. A library may have
 * been, which is not recorded, and so a copy must also have the shape of one.
 */
static SpaceId restore_piece(const AddressSpaces *all, SpaceId space, Extent old, Extent copy)
{
    Extent piece = {MAX(old.start, copy.start), MIN(old.end, copy.end), old.mapping};
    if (!is_original(all, old.mapping))
        return space;
    if (!module_of(all, old.mapping)->is_program) {
        bool is_inside = old.start <= copy.start && copy.end <= old.end;
        bool is_all = old.start == copy.start && old.end == copy.end;
        if (!is_all && !(is_inside && (copy.start | copy.end) % HUGE_PAGE == 0))
            return space;
        piece.mapping = add_unproved_copy(all, old.mapping);
    }
    return spaces_map(all->spaces, space, piece);
}

static SpaceId restore_beneath(const AddressSpaces *all, SpaceId before, SpaceId after, Extent copy)
{
    uint64_t below = copy.end;
    for (int i = 0; i < MOST_PIECES && below > copy.start; i++) {
        const Extent *old = spaces_floor(all->spaces, before, below - 1);
        if (!old || old->end <= copy.start)
            break;
        below = old->start;
        after = restore_piece(all, after, *old, copy);
    }
    return after;
}

/*
 * Only whole huge pages are moved, which leaves the file's own pages on one side or both. Nothing
 * else could touch them there, since the file's other segments lie next to its code.
 */
static SpaceId join_neighbour(const AddressSpaces *all, SpaceId space, Extent added)
{
    const Extent *found = spaces_floor(all->spaces, space, added.start - 1);
    if (!found || found->end != added.start)
        return space;
    Extent lower = *found;
    bool is_copy_above = may_be_copy(all, added.mapping);
    Extent copy = is_copy_above ? added : lower, file = is_copy_above ? lower : added;
    const Mapping *original = mapping_at(all, file.mapping);
    if (!is_original(all, file.mapping) || !may_be_copy(all, copy.mapping) ||
        mapping_at(all, copy.mapping)->is_data ||
        (!is_copy_above && original->offset < original->start - copy.start))
        return space;
    return spaces_map(all->spaces, space, (Extent){copy.start, copy.end, file.mapping});
}

SpaceId map_keeping_moved_code(const AddressSpaces *all, SpaceId space, uint32_t mapping,
                               bool is_listed)
{
    Extent added = {mapping_at(all, mapping)->start, mapping_at(all, mapping)->end, mapping};
    SpaceId after = spaces_map(all->spaces, space, added);
    if (is_listed)
        return join_neighbour(all, after, added);
    return may_be_copy(all, mapping) ? restore_beneath(all, space, after, added) : after;
}
