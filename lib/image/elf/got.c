#include "image/elf/got.h"

#include "image/elf/elf_symbols.h"
#include "image/ranges.h"

enum { WORD = sizeof(uint64_t) };

static void relocate(const ElfFile *file, const char *section, GotSlot *slots, size_t count)
{
    GElf_Shdr header;
    if (!elf_file_section(file, section, &header))
        return;
    ElfSymbols symbols = elf_symbols(file, SHT_DYNSYM);
    for (Cursor entries = elf_file_contents(file, &header); cursor_left(&entries);) {
        uint64_t index = (cursor_u64(&entries) - slots[0].slot) / WORD;
        uint64_t symbol_index = GELF_R_SYM(cursor_u64(&entries)), addend = cursor_u64(&entries);
        GElf_Sym symbol;
        if (index >= count)
            continue;
        if (!symbol_index)
            slots[index].target = (Symbol){.address = addend};
        else if (elf_symbols_get(&symbols, symbol_index, &symbol))
            slots[index].target = (Symbol){elf_symbols_name(&symbols, &symbol),
                                           symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value};
    }
}

static void add_section(const ElfFile *file, const char *section, GArray *slots)
{
    GElf_Shdr header;
    if (!elf_file_section(file, section, &header))
        return;
    guint first = slots->len;
    Cursor words = elf_file_contents(file, &header);
    for (uint64_t slot = header.sh_addr; cursor_left(&words) >= WORD; slot += WORD)
        g_array_append_vals(slots, &(GotSlot){slot, {.address = cursor_u64(&words)}}, 1);
    if (slots->len == first)
        return;
    relocate(file, ".rela.dyn", &g_array_index(slots, GotSlot, first), slots->len - first);
    relocate(file, ".rela.plt", &g_array_index(slots, GotSlot, first), slots->len - first);
}

GArray *got_slots(const ElfFile *file)
{
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(GotSlot));
    if (file->header.e_ident[EI_CLASS] == ELFCLASS64) {
        add_section(file, ".got", slots);
        add_section(file, ".got.plt", slots);
    }
    sort_by_address(slots);
    return slots;
}
