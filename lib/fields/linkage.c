#include "fields/linkage.h"

#include "image/ranges.h"

static const char *const table_names[] = {".got", ".toc"};

typedef struct {
    uint64_t slot;
    uint64_t address;
    const char *name;
} Entry;

struct Linkage {
    const ElfFile *file;
    AddressRange tables[G_N_ELEMENTS(table_names)];
    GArray *entries; /* those that a relocation fills; NULL until one is asked for */
};

Linkage *linkage_new(const ElfFile *file)
{
    Linkage *linkage = g_new0(Linkage, 1);
    linkage->file = file;
    GElf_Shdr header;
    for (size_t i = 0; i < G_N_ELEMENTS(table_names); i++)
        if (elf_file_section(file, table_names[i], &header))
            linkage->tables[i] =
                (AddressRange){header.sh_addr, saturating_add(header.sh_addr, header.sh_size)};
    return linkage;
}

void linkage_free(Linkage *linkage)
{
    g_clear_pointer(&linkage->entries, g_array_unref);
    g_free(linkage);
}

static bool is_slot(const Linkage *linkage, uint64_t address)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table_names); i++)
        if (address >= linkage->tables[i].start && address < linkage->tables[i].end)
            return true;
    return false;
}

static uint64_t word_at(const ElfFile *file, uint64_t address)
{
    Cursor bytes = elf_file_bytes_from(file, address, sizeof address);
    return elf_file_read_word(file, &bytes);
}

static bool read_relocation(Elf_Data *data, bool has_addends, int index, GElf_Rela *relocation)
{
    GElf_Rel plain;
    if (has_addends)
        return gelf_getrela(data, index, relocation);
    if (!gelf_getrel(data, index, &plain))
        return false;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info};
    return true;
}

/* A thread-local variable's slot holds an offset, and so gets neither address nor name. */
static void resolve_symbol(Elf *elf, Elf_Scn *symbols, int index, Entry *entry)
{
    GElf_Sym symbol;
    GElf_Shdr header;
    uint64_t addend = entry->address;
    entry->address = 0;
    if (!gelf_getshdr(symbols, &header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), index, &symbol) ||
        GELF_ST_TYPE(symbol.st_info) == STT_TLS)
        return;
    if (symbol.st_shndx != SHN_UNDEF)
        entry->address = symbol.st_value + addend;
    else if (!addend)
        entry->name = elf_strptr(elf, header.sh_link, symbol.st_name);
}

static void read_relocations(Linkage *linkage, const char *name, bool has_addends)
{
    const ElfFile *file = linkage->file;
    GElf_Shdr header;
    GElf_Rela relocation;
    Elf_Data *data = elf_getdata(elf_file_section(file, name, &header), NULL);
    for (int i = 0; data && read_relocation(data, has_addends, i, &relocation); i++) {
        if (!is_slot(linkage, relocation.r_offset))
            continue;
        Entry entry = {relocation.r_offset, (uint64_t)relocation.r_addend};
        if (GELF_R_SYM(relocation.r_info))
            resolve_symbol(file->elf, elf_getscn(file->elf, header.sh_link),
                           (int)GELF_R_SYM(relocation.r_info), &entry);
        else if (!has_addends)
            continue;
        g_array_append_val(linkage->entries, entry);
    }
}

bool linkage_entry(Linkage *linkage, uint64_t slot, uint64_t *address, const char **name)
{
    if (!is_slot(linkage, slot))
        return false;
    if (!linkage->entries) {
        linkage->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
        read_relocations(linkage, ".rela.dyn", true);
        read_relocations(linkage, ".rel.dyn", false);
        sort_by_address(linkage->entries);
    }
    const Entry *entry = last_up_to_address(linkage->entries, slot);
    bool is_relocated = entry && entry->slot == slot;
    *address = is_relocated ? entry->address : word_at(linkage->file, slot);
    *name = is_relocated ? entry->name : NULL;
    return *name || elf_file_segment_at(linkage->file, *address);
}
