/* A file's DWARF, indexed by address. */
#pragma once

#include "base/file_set.h"
#include "image/elf/elf_file.h"
#include "image/image.h"

#include <elfutils/libdw.h>

typedef struct DebugInfo DebugInfo;

/*
 * NULL if the file has no DWARF that can be read. `shared` is the dwz file that it refers to; a
 * file that needs one is refused without it. Both must outlive the result. `inputs` gets the
 * files of split DWARF.
 */
DebugInfo *debug_info_new(ElfFile *file, ElfFile *shared, FileSet *inputs);
void debug_info_free(DebugInfo *info);

Dwarf *debug_info_dwarf(const DebugInfo *info);
ElfFile *debug_info_file(const DebugInfo *info);

/*
 * For each unit in a pass over all, which would otherwise leave much of a mapped file in memory.
 * `released` starts as zero.
 */
void debug_info_release_passed(const DebugInfo *info, Dwarf_Die *unit, Dwarf_Off *released);

/* The unit that holds `address`. Of split DWARF that is the .dwo file's, if it can be found. */
bool debug_info_unit_at(DebugInfo *info, uint64_t address, Dwarf_Die *unit);

/* The Dwarf_Dies of the few units that may have a variable which starts at `address`. */
GArray *debug_info_units_placing(DebugInfo *info, uint64_t address);

/*
 * Appends the Dwarf_Dies of the scopes that hold `address`: the function, then the blocks and
 * inlined functions within it. Unlike dwarf_getscopes(), it is quick, and works after LTO.
 */
void debug_info_scopes_at(DebugInfo *info, uint64_t address, GArray *scopes);

SourceLine debug_info_line_at(DebugInfo *info, uint64_t address);

/* Zero if it is unknown. */
int debug_info_column_at(DebugInfo *info, uint64_t address);

/* The line of the statement that last began, at `address` or before it. */
SourceLine debug_info_statement_at(DebugInfo *info, uint64_t address);

/* Appends the inlined calls at `address`, innermost first: InlineFrames, and their Dwarf_Dies. */
void debug_info_inline_frames(DebugInfo *info, uint64_t address, GArray *frames, GArray *dies);

/* The Dwarf_Dies of all the functions that are defined, with code or without. */
GArray *debug_info_definitions(DebugInfo *info);

/* These give NULL where it is unknown. */
const char *debug_info_function_name(DebugInfo *info, Dwarf_Die *function);
const char *debug_info_declared_file(DebugInfo *info, Dwarf_Die *die);
/* As SourceFinder's file_at. */
const char *debug_info_file_at(DebugInfo *info, uint64_t address);

/* The files in the line table of the unit that holds `address`; NULL after the last. */
const char *debug_info_nth_file(DebugInfo *info, uint64_t address, size_t index);

/* The path that a unit means by `name`. `built_in` is its directory, or NULL. To be freed. */
char *source_path_from(const char *built_in, const char *name);
