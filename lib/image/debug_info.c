#include "image/debug_info.h"

#include "image/demangle.h"
#include "image/die.h"
#include "image/ranges.h"

#include <dwarf.h>
#include <stdlib.h>

/* DIEs can share one long list of ranges, so the file's size does not bound their number. */
enum { DEEPEST_SCOPE = 256, MOST_RANGES = 1 << 24 };

typedef struct {
    Dwarf_Die skeleton; /* has the lines */
    Dwarf_Die full;     /* has the rest; the same DIE unless the unit is split */
    GArray *functions;  /* FunctionRange; NULL until `full` is set */
} Unit;

typedef struct {
    Range range;
    Unit *unit;
} UnitRange;

typedef struct {
    Range range;
    Dwarf_Die die;
} FunctionRange;

struct DebugInfo {
    const ElfFile *file;
    FileSet *inputs;
    Dwarf *dwarf;
    Dwarf *shared;
    GPtrArray *units;
    GArray *unit_ranges; /* ours, since clang writes no .debug_aranges */
    GHashTable *paths;   /* from a name in a line table to the full path */
    StringPool *strings;
    uint32_t ranges_read;
};

static void unit_free(void *data)
{
    Unit *unit = data;
    g_clear_pointer(&unit->functions, g_array_unref);
    g_free(unit);
}

/* Code that the linker dropped keeps its DWARF, at address zero or thereabouts. */
static bool next_range(DebugInfo *info, Dwarf_Die *die, ptrdiff_t *at, Dwarf_Addr *base,
                       Range *range)
{
    while (info->ranges_read < MOST_RANGES &&
           (*at = dwarf_ranges(die, *at, base, &range->start, &range->end)) > 0) {
        info->ranges_read++;
        if (range->start > 1 && range->start < range->end &&
            (!info->file->segments->len || elf_file_segment_at(info->file, range->start)))
            return true;
    }
    return false;
}

static void index_units(DebugInfo *info)
{
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(info->dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;) {
        if (!die.addr)
            continue;
        UnitRange entry = {.unit = g_new0(Unit, 1)};
        entry.unit->skeleton = die;
        g_ptr_array_add(info->units, entry.unit);
        Dwarf_Addr base = 0;
        for (ptrdiff_t at = 0; next_range(info, &die, &at, &base, &entry.range);)
            g_array_append_val(info->unit_ranges, entry);
    }
    sort_by_address(info->unit_ranges);
}

static Dwarf *begin_dwarf(ElfFile *file)
{
    elf_file_inflate_dwarf(file);
    return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

DebugInfo *debug_info_new(ElfFile *file, ElfFile *shared, FileSet *inputs)
{
    DebugInfo *info = g_new(DebugInfo, 1);
    *info = (DebugInfo){
        .file = file,
        .inputs = inputs,
        .dwarf = begin_dwarf(file),
        .shared = shared ? begin_dwarf(shared) : NULL,
        .units = g_ptr_array_new_with_free_func(unit_free),
        .unit_ranges = g_array_new(FALSE, FALSE, sizeof(UnitRange)),
        .paths = g_hash_table_new(NULL, NULL),
        .strings = string_pool_new(),
    };
    /* Left without its shared file, libdw would open whatever path the link names. */
    if (!info->dwarf || (!info->shared && (elf_file_section(file, ".gnu_debugaltlink", NULL) ||
                                           elf_file_section(file, ".zgnu_debugaltlink", NULL) ||
                                           elf_file_section(file, ".debug_sup", NULL)))) {
        debug_info_free(info);
        return NULL;
    }
    if (info->shared)
        dwarf_setalt(info->dwarf, info->shared);
    index_units(info);
    return info;
}

void debug_info_free(DebugInfo *info)
{
    if (!info)
        return;
    string_pool_free(info->strings);
    g_hash_table_unref(info->paths);
    g_array_unref(info->unit_ranges);
    g_ptr_array_unref(info->units);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    g_free(info);
}

Dwarf *debug_info_dwarf(const DebugInfo *info)
{
    return info->dwarf;
}

/* Notes the file as an input, since libdw may read it. */
static bool may_open(const DebugInfo *info, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "" : folder, name, NULL);
    struct stat status;
    file_set_add_path(info->inputs, path);
    return stat(path, &status) != 0 || S_ISREG(status.st_mode);
}

/* libdw opens a .dwo file by itself, so see first that it would not open a FIFO or a device. */
static bool may_open_split_unit(const DebugInfo *info, Dwarf_Die *skeleton)
{
    const char *name = die_text(skeleton, DW_AT_dwo_name);
    if (!name && !(name = die_text(skeleton, DW_AT_GNU_dwo_name)))
        return false;
    g_autofree char *real_path = realpath(info->file->path, NULL);
    g_autofree char *beside = g_path_get_dirname(real_path ? real_path : info->file->path);
    const char *built_in = die_text(skeleton, DW_AT_comp_dir);
    g_autofree char *folder = built_in && g_path_is_absolute(built_in)
                                  ? g_strdup(built_in)
                                  : g_build_filename(beside, built_in, NULL);
    return may_open(info, beside, name) && may_open(info, folder, name);
}

static void index_functions(DebugInfo *info, Dwarf_Die *parent, int depth, GArray *functions)
{
    FunctionRange entry;
    if (depth > DEEPEST_SCOPE || dwarf_child(parent, &entry.die) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry.die);
        Dwarf_Addr base = 0;
        if (tag == DW_TAG_subprogram)
            for (ptrdiff_t at = 0; next_range(info, &entry.die, &at, &base, &entry.range);)
                g_array_append_val(functions, entry);
        /* Nested functions and lambdas have code of their own, outside their parent's. */
        if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
            tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_lexical_block)
            index_functions(info, &entry.die, depth + 1, functions);
    } while (dwarf_siblingof(&entry.die, &entry.die) == 0);
}

static Unit *opened_unit_at(DebugInfo *info, uint64_t address)
{
    const UnitRange *found = range_holding(info->unit_ranges, address);
    Unit *unit = found ? found->unit : NULL;
    if (!unit || unit->functions)
        return unit;
    if (may_open_split_unit(info, &unit->skeleton))
        dwarf_cu_info(unit->skeleton.cu, NULL, NULL, NULL, &unit->full, NULL, NULL, NULL);
    if (!unit->full.addr)
        unit->full = unit->skeleton;
    unit->functions = g_array_new(FALSE, FALSE, sizeof(FunctionRange));
    index_functions(info, &unit->full, 0, unit->functions);
    sort_by_address(unit->functions);
    return unit;
}

bool debug_info_unit_at(DebugInfo *info, uint64_t address, Dwarf_Die *die)
{
    const Unit *unit = opened_unit_at(info, address);
    if (unit)
        *die = unit->full;
    return unit;
}

static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
    if (dwarf_child(scope, scope) != 0)
        return false;
    do {
        int tag = dwarf_tag(scope);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(scope, address) > 0)
            return true;
    } while (dwarf_siblingof(scope, scope) == 0);
    return false;
}

void debug_info_scopes_at(DebugInfo *info, uint64_t address, GArray *scopes)
{
    const Unit *unit = opened_unit_at(info, address);
    const FunctionRange *function = unit ? range_holding(unit->functions, address) : NULL;
    if (!function)
        return;
    Dwarf_Die scope = function->die;
    int depth = 0;
    do
        g_array_append_val(scopes, scope);
    while (++depth < DEEPEST_SCOPE && enter_scope(&scope, address));
}

static const char *full_path(DebugInfo *info, Unit *unit, const char *name)
{
    if (!name || g_path_is_absolute(name))
        return name;
    const char *path = g_hash_table_lookup(info->paths, name);
    if (path)
        return path;
    /* A name in the unit's own directory has that already, even if it is relative. */
    const char *folder = die_text(&unit->skeleton, DW_AT_comp_dir);
    if (!folder || !*folder || (g_str_has_prefix(name, folder) && name[strlen(folder)] == '/'))
        path = name;
    else
        path = string_pool_printf(info->strings, "%s/%s", folder, name);
    g_hash_table_insert(info->paths, (char *)name, (char *)path);
    return path;
}

SourceLine debug_info_line_at(DebugInfo *info, uint64_t address)
{
    const UnitRange *found = range_holding(info->unit_ranges, address);
    Dwarf_Line *row = found ? dwarf_getsrc_die(&found->unit->skeleton, address) : NULL;
    int line;
    if (!row || dwarf_lineno(row, &line) != 0 || line <= 0)
        return (SourceLine){0};
    const char *file = full_path(info, found->unit, dwarf_linesrc(row, NULL, NULL));
    return (SourceLine){file, file ? (uint32_t)line : 0};
}

static const char *function_name(DebugInfo *info, Dwarf_Die *die)
{
    const char *linkage_name = die_text(die, DW_AT_linkage_name);
    g_autofree char *plain = linkage_name ? demangle(linkage_name) : NULL;
    return plain ? string_pool_keep(info->strings, plain) : die_text(die, DW_AT_name);
}

static SourceLine call_of(DebugInfo *info, Unit *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(&unit->skeleton, &files, NULL) != 0)
        return (SourceLine){0};
    Dwarf_Word index = die_number(inlined, DW_AT_call_file, SIZE_MAX);
    const char *file = full_path(info, unit, dwarf_filesrc(files, index, NULL, NULL));
    return (SourceLine){file, file ? (uint32_t)die_number(inlined, DW_AT_call_line, 0) : 0};
}

void debug_info_inline_frames(DebugInfo *info, uint64_t address, GArray *frames)
{
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    debug_info_scopes_at(info, address, scopes);
    for (guint i = scopes->len; i-- > 0;) {
        Dwarf_Die *scope = &g_array_index(scopes, Dwarf_Die, i);
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        InlineFrame frame = {function_name(info, scope),
                             call_of(info, opened_unit_at(info, address), scope)};
        if (frame.name)
            g_array_append_val(frames, frame);
    }
}
