/*
 * DWARF has no index from a variable's address to its unit. Looking for the bytes of the address is
 * a hundred times quicker than reading every unit's entries.
 */
#pragma once

#include "image/elf/elf_file.h"

#include <elfutils/libdw.h>

typedef struct {
    Cursor entries;                          /* .debug_info */
    Cursor addresses;                        /* .debug_addr */
    uint8_t operation[1 + sizeof(uint64_t)]; /* DW_OP_addr, and the address as the file has it */
    size_t width;
} AddressSearch;

AddressSearch address_search_of(ElfFile *file, uint64_t address);

/* Whether a unit has those bytes. `next` is the one after it in the file, or NULL. */
bool address_search_in(const AddressSearch *search, Dwarf_Die *unit, Dwarf_Die *next);
