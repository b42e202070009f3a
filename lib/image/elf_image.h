/* An image backed by an ELF file, with whatever debug files belong to it. */
#pragma once

#include "image/backing.h"
#include "image/dwarf/debug_info.h"
#include "image/source/expansion.h"

/* The backing of one of the store's files. `recorded_path` is where it was when it ran, or NULL. */
Backing *store_elf_backing(ImageStore *store, ElfFile *file, const char *recorded_path);

/* These three give NULL for an image that is backed in another way. */

const ElfFile *image_elf_file(const Image *image);

/* Finds and opens the DWARF at the first call. NULL if there is none. */
DebugInfo *image_debug_info(Image *image);

/* The file that has the full symbol table, or NULL if only exported symbols are left. */
const ElfFile *image_symbol_file(Image *image);

/* The value of any symbol, a mere label too. It looks at them all. */
bool image_elf_symbol_value(Image *image, const char *name, uint64_t *value);

/* NULL if the image has no debug information. */
Expander *image_expander(Image *image);
