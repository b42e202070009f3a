/* The sections that hold DWARF, which may be compressed. */
#pragma once

#include "image/elf/elf_file.h"

/* What to give to libdw: the file, or a copy that it owns if libelf cannot inflate its sections. */
ElfFile *elf_file_for_dwarf(ElfFile *file);

/* The contents of a .debug_ section, inflated; empty if there is none. */
Cursor elf_file_debug_section(ElfFile *file, const char *name);
