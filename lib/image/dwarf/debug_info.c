#include "image/dwarf/debug_info.h"

#include "image/dwarf/address_search.h"
#include "image/dwarf/die.h"
#include "image/elf/debug_sections.h"
#include "image/ranges.h"
#include "image/symbols/demangle.h"

#include <dwarf.h>
#include <stdlib.h>

/* DIEs can share one long list of ranges, so the file's size does not bound their number. */
enum { DEEPEST_SCOPE = 256, MOST_RANGES = 1 << 24, MOST_PASSED = 8 << 20 };

typedef struct {
    Dwarf_Die skeleton; /* has the lines */
    Dwarf_Die full;     /* has the rest; the same DIE unless the unit is split */
    GArray *functions;  /* FunctionRange; NULL until they are needed */
} Unit;

typedef struct {
    AddressRange range;
    Unit *unit;
} UnitRange;

typedef struct {
    AddressRange range;
    Dwarf_Die die;
} FunctionRange;

struct DebugInfo {
    ElfFile *file;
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
                       AddressRange *range)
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

void debug_info_release_passed(const DebugInfo *info, Dwarf_Die *unit, Dwarf_Off *released)
{
    if (dwarf_dieoffset(unit) - *released < MOST_PASSED)
        return;
    elf_file_release_pages(info->file);
    *released = dwarf_dieoffset(unit);
}

static void index_units(DebugInfo *info)
{
    Dwarf_Off released = 0;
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
        debug_info_release_passed(info, &die, &released);
    }
    sort_by_address(info->unit_ranges);
}

static bool ends_its_strings(ElfFile *file, const char *section)
{
    Cursor strings = elf_file_debug_section(file, section);
    cursor_skip(&strings, cursor_left(&strings) - 1);
    return cursor_u8(&strings) == 0;
}

static Dwarf *begin_dwarf(ElfFile *file)
{
    Dwarf *dwarf = dwarf_begin_elf(elf_file_for_dwarf(file), DWARF_C_READ, NULL);
    /* libdw would follow a last string that has no end out of its section. */
    if (!ends_its_strings(file, ".debug_str") || !ends_its_strings(file, ".debug_line_str"))
        g_clear_pointer(&dwarf, dwarf_end);
    return dwarf;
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

ElfFile *debug_info_file(const DebugInfo *info)
{
    return info->file;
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

typedef void FunctionVisitor(DebugInfo *info, Dwarf_Die *function, GArray *found);

static void visit_functions(DebugInfo *info, Dwarf_Die *parent, int depth, FunctionVisitor *visit,
                            GArray *found)
{
    if (depth > DEEPEST_SCOPE)
        return;
    FOR_EACH_CHILD(die, parent) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            visit(info, &die, found);
        /* Nested functions and lambdas have code of their own, outside their parent's. */
        if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
            tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_lexical_block)
            visit_functions(info, &die, depth + 1, visit, found);
    }
}

static void add_ranges(DebugInfo *info, Dwarf_Die *function, GArray *ranges)
{
    FunctionRange entry = {.die = *function};
    Dwarf_Addr base = 0;
    for (ptrdiff_t at = 0; next_range(info, function, &at, &base, &entry.range);)
        g_array_append_val(ranges, entry);
}

static Dwarf_Die *full_die(DebugInfo *info, Unit *unit)
{
    if (!unit->full.addr && may_open_split_unit(info, &unit->skeleton))
        dwarf_cu_info(unit->skeleton.cu, NULL, NULL, NULL, &unit->full, NULL, NULL, NULL);
    if (!unit->full.addr)
        unit->full = unit->skeleton;
    return &unit->full;
}

static Unit *opened_unit_at(DebugInfo *info, uint64_t address)
{
    const UnitRange *found = range_holding(info->unit_ranges, address);
    Unit *unit = found ? found->unit : NULL;
    if (!unit || unit->functions)
        return unit;
    unit->functions = g_array_new(FALSE, FALSE, sizeof(FunctionRange));
    visit_functions(info, full_die(info, unit), 0, add_ranges, unit->functions);
    sort_by_address(unit->functions);
    return unit;
}

static void add_definition(G_GNUC_UNUSED DebugInfo *info, Dwarf_Die *function, GArray *dies)
{
    if (!dwarf_hasattr(function, DW_AT_declaration))
        g_array_append_val(dies, *function);
}

GArray *debug_info_definitions(DebugInfo *info)
{
    GArray *dies = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    for (guint i = 0; i < info->units->len; i++)
        visit_functions(info, full_die(info, info->units->pdata[i]), 0, add_definition, dies);
    /* The shared file also has the functions of other binaries, which only makes names longer. */
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(info->shared, cu, &cu, NULL, NULL, &unit, NULL) == 0;)
        if (unit.addr)
            visit_functions(info, &unit, 0, add_definition, dies);
    return dies;
}

bool debug_info_unit_at(DebugInfo *info, uint64_t address, Dwarf_Die *die)
{
    const Unit *unit = opened_unit_at(info, address);
    if (unit)
        *die = unit->full;
    return unit;
}

GArray *debug_info_units_placing(DebugInfo *info, uint64_t address)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    Dwarf_Off released = 0;
    AddressSearch search = address_search_of(info->file, address);
    for (guint i = 0; i < info->units->len; i++) {
        Unit **units = (Unit **)info->units->pdata, *unit = units[i];
        Dwarf_Die *next = i + 1 < info->units->len ? &units[i + 1]->skeleton : NULL;
        if (address_search_in(&search, &unit->skeleton, next))
            g_array_append_vals(found, full_die(info, unit), 1);
        debug_info_release_passed(info, &unit->skeleton, &released);
    }
    return found;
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

char *source_path_from(const char *built_in, const char *name)
{
    /* A name in the unit's own directory has that already, even if it is relative. */
    bool is_whole = g_path_is_absolute(name) || !built_in || !*built_in ||
                    (g_str_has_prefix(name, built_in) && name[strlen(built_in)] == '/');
    return is_whole ? g_strdup(name) : g_strconcat(built_in, "/", name, NULL);
}

static const char *full_path(DebugInfo *info, Dwarf_Die *unit, const char *name)
{
    if (!name || g_path_is_absolute(name))
        return name;
    const char *path = g_hash_table_lookup(info->paths, name);
    if (path)
        return path;
    g_autofree char *whole = source_path_from(die_text(unit, DW_AT_comp_dir), name);
    path = string_pool_keep(info->strings, whole);
    g_hash_table_insert(info->paths, (char *)name, (char *)path);
    return path;
}

const char *debug_info_declared_file(DebugInfo *info, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit, skeleton = {0};
    uint8_t type;
    Dwarf_Files *files;
    if (dwarf_formudata(die_attribute(die, DW_AT_decl_file, &attribute), &index) != 0 ||
        dwarf_cu_info(attribute.cu, NULL, &type, &unit, NULL, NULL, NULL, NULL) != 0)
        return NULL;
    if (type == DW_UT_split_compile)
        dwarf_cu_info(attribute.cu, NULL, NULL, NULL, &skeleton, NULL, NULL, NULL);
    Dwarf_Die *owner = skeleton.addr ? &skeleton : &unit;
    if (dwarf_getsrcfiles(owner, &files, NULL) != 0)
        return NULL;
    return full_path(info, owner, dwarf_filesrc(files, index, NULL, NULL));
}

const char *debug_info_file_at(DebugInfo *info, uint64_t address)
{
    Unit *unit = opened_unit_at(info, address);
    const char *name = unit ? die_name(&unit->full) : NULL;
    FunctionRange *function = unit ? range_holding(unit->functions, address) : NULL;
    if (!name || *name == '<')
        return function ? debug_info_declared_file(info, &function->die) : NULL;
    /* Units in different directories may share the very string of their name. */
    g_autofree char *path = source_path_from(die_text(&unit->skeleton, DW_AT_comp_dir), name);
    return string_pool_keep(info->strings, path);
}

const char *debug_info_nth_file(DebugInfo *info, uint64_t address, size_t index)
{
    const UnitRange *found = range_holding(info->unit_ranges, address);
    Dwarf_Files *files;
    if (!found || dwarf_getsrcfiles(&found->unit->skeleton, &files, NULL) != 0)
        return NULL;
    return full_path(info, &found->unit->skeleton, dwarf_filesrc(files, index, NULL, NULL));
}

static SourceLine line_of_row(DebugInfo *info, const UnitRange *found, Dwarf_Line *row)
{
    int line;
    if (!row || dwarf_lineno(row, &line) != 0 || line <= 0)
        return (SourceLine){0};
    const char *file = full_path(info, &found->unit->skeleton, dwarf_linesrc(row, NULL, NULL));
    return (SourceLine){file, file ? (uint32_t)line : 0};
}

SourceLine debug_info_line_at(DebugInfo *info, uint64_t address)
{
    const UnitRange *found = range_holding(info->unit_ranges, address);
    return line_of_row(info, found,
                       found ? dwarf_getsrc_die(&found->unit->skeleton, address) : NULL);
}

int debug_info_column_at(DebugInfo *info, uint64_t address)
{
    const UnitRange *found = range_holding(info->unit_ranges, address);
    int column = 0;
    if (found)
        dwarf_linecol(dwarf_getsrc_die(&found->unit->skeleton, address), &column);
    return column;
}

static size_t rows_up_to(Dwarf_Lines *rows, size_t count, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        Dwarf_Addr start = 0;
        dwarf_lineaddr(dwarf_onesrcline(rows, middle), &start);
        if (start <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

SourceLine debug_info_statement_at(DebugInfo *info, uint64_t address)
{
    enum { MOST_ROWS = 16 };
    const UnitRange *found = range_holding(info->unit_ranges, address);
    Dwarf_Lines *rows;
    size_t count;
    if (!found || dwarf_getsrclines(&found->unit->skeleton, &rows, &count) != 0)
        return (SourceLine){0};
    for (size_t end = rows_up_to(rows, count, address), i = end; i-- > end - MIN(end, MOST_ROWS);) {
        bool begins = false;
        dwarf_linebeginstatement(dwarf_onesrcline(rows, i), &begins);
        if (begins)
            return line_of_row(info, found, dwarf_onesrcline(rows, i));
    }
    return (SourceLine){0};
}

const char *debug_info_function_name(DebugInfo *info, Dwarf_Die *function)
{
    const char *linkage_name = die_text(function, DW_AT_linkage_name);
    g_autofree char *plain = linkage_name ? demangle(linkage_name) : NULL;
    return plain ? string_pool_keep(info->strings, plain) : die_name(function);
}

static SourceLine call_of(DebugInfo *info, Unit *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(&unit->skeleton, &files, NULL) != 0)
        return (SourceLine){0};
    Dwarf_Word index = die_number(inlined, DW_AT_call_file, SIZE_MAX);
    const char *file = full_path(info, &unit->skeleton, dwarf_filesrc(files, index, NULL, NULL));
    return (SourceLine){file, file ? (uint32_t)die_number(inlined, DW_AT_call_line, 0) : 0};
}

void debug_info_inline_frames(DebugInfo *info, uint64_t address, GArray *frames, GArray *dies)
{
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    debug_info_scopes_at(info, address, scopes);
    for (guint i = scopes->len; i-- > 0;) {
        Dwarf_Die *scope = &g_array_index(scopes, Dwarf_Die, i);
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        InlineFrame frame = {debug_info_function_name(info, scope),
                             call_of(info, opened_unit_at(info, address), scope)};
        if (!frame.name)
            continue;
        g_array_append_val(frames, frame);
        g_array_append_val(dies, *scope);
    }
}
