/* Finding the separate files that hold a binary's symbols and DWARF. The store owns them. */
#pragma once

#include "image/elf/elf_file.h"
#include "image/find/debuginfod.h"
#include "image/images.h"

bool has_dwarf(const ElfFile *file);

/* The debug file that is proved to belong to `binary`, by build id or by checksum, or NULL.
 * `fetched` gets what debuginfod said, if it came to that. */
ElfFile *find_debug_file(ImageStore *store, const ElfFile *binary, const char *recorded_path,
                         Fetched *fetched);

/* The file that dwz moved shared DWARF to. NULL, with an error only if there should be one. */
ElfFile *find_shared_debug_file(ImageStore *store, ElfFile *file, GError **error);
