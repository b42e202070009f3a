#include "image/dwarf/address_search.h"

#include "image/dwarf/die.h"
#include "image/elf/debug_sections.h"

#include <dwarf.h>

AddressSearch address_search_of(ElfFile *file, uint64_t address)
{
    AddressSearch search = {elf_file_debug_section(file, ".debug_info"),
                            elf_file_debug_section(file, ".debug_addr"),
                            {DW_OP_addr},
                            gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT)};
    bool big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    for (size_t byte = 0; byte < search.width; byte++)
        search.operation[1 + byte] =
            (uint8_t)(address >> 8 * (big_endian ? search.width - 1 - byte : byte));
    return search;
}

/* An end that is not past the start is unknown, so the rest of the section is searched. */
static bool holds(Cursor section, uint64_t start, uint64_t end, const uint8_t *bytes, size_t size)
{
    cursor_skip(&section, start);
    size_t left = cursor_left(&section);
    return memmem(section.at, end > start ? MIN(end - start, left) : left, bytes, size);
}

/* Where the unit's part of .debug_addr starts; past any end if it has none. */
static uint64_t address_base(Dwarf_Die *unit)
{
    return die_number(unit, DW_AT_addr_base, die_number(unit, DW_AT_GNU_addr_base, UINT64_MAX));
}

bool address_search_in(const AddressSearch *search, Dwarf_Die *unit, Dwarf_Die *next)
{
    uint8_t type = 0;
    dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    if (type == DW_UT_type)
        return false;
    return holds(search->addresses, address_base(unit), next ? address_base(next) : 0,
                 search->operation + 1, search->width) ||
           holds(search->entries, dwarf_dieoffset(unit), next ? dwarf_dieoffset(next) : 0,
                 search->operation, 1 + search->width);
}
