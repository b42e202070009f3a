/* The slots of the global offset table, through which Rust and -fno-plt call their functions. */
#pragma once

#include "image/elf/elf_file.h"
#include "image/image.h"

typedef struct {
    uint64_t slot;
    Symbol target; /* with an address if it is in the file itself, and else with a name */
} GotSlot;

/* In order of slot. Only those of a 64-bit file are read. */
GArray *got_slots(const ElfFile *file);
