/* The sections that hold DWARF, which may be compressed, or too large to read whole. */
#pragma once

#include "image/elf/elf_file.h"

/*
 * What to give to libdw: the file with its sections inflated, or a mapping of it if they are large.
 * Only those are mapped, since reading a mapped file that has been cut short raises SIGBUS.
 */
Elf *elf_file_for_dwarf(ElfFile *file);

/* The contents of a .debug_ section, inflated; empty if there is none. */
Cursor elf_file_debug_section(ElfFile *file, const char *name);

/* What was read of a mapping stops counting as the process's memory. */
void elf_file_release_pages(const ElfFile *file);
