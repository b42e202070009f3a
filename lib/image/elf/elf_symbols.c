#include "image/elf/elf_symbols.h"

ElfSymbols elf_symbols(const ElfFile *file, GElf_Word type)
{
    ElfSymbols found = {.file = file};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == type && !found.symbols) {
            found.symbols = elf_getdata(section, NULL);
            found.names = header.sh_link;
        } else if (header.sh_type == SHT_SYMTAB_SHNDX && type == SHT_SYMTAB && !found.sections) {
            found.sections = elf_getdata(section, NULL);
        } else if (header.sh_type == SHT_GNU_versym && type == SHT_DYNSYM) {
            found.versions = elf_getdata(section, NULL);
        }
    }
    return found;
}

bool elf_symbols_get(const ElfSymbols *symbols, size_t index, GElf_Sym *symbol)
{
    return symbols->symbols && index <= INT_MAX &&
           gelf_getsym(symbols->symbols, (int)index, symbol);
}

const char *elf_symbols_name(const ElfSymbols *symbols, const GElf_Sym *symbol)
{
    return elf_strptr(symbols->file->elf, symbols->names, symbol->st_name) ?: "";
}

bool elf_symbols_may_spell(const ElfSymbols *symbols, const char *word)
{
    GElf_Shdr header;
    Elf_Scn *section = symbols->symbols ? elf_getscn(symbols->file->elf, symbols->names) : NULL;
    const Elf_Data *names = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    return names && names->d_buf &&
           (header.sh_flags & SHF_COMPRESSED ||
            memmem(names->d_buf, names->d_size, word, strlen(word)));
}

/* False for a symbol that is undefined, absolute or in a section that is not loaded. */
static bool section_of(const ElfSymbols *symbols, size_t index, const GElf_Sym *symbol,
                       GElf_Shdr *header)
{
    Elf32_Word section = symbol->st_shndx;
    if (section == SHN_XINDEX && symbols->sections)
        gelf_getsymshndx(symbols->symbols, symbols->sections, (int)index, &(GElf_Sym){0}, &section);
    else if (section == SHN_UNDEF || section >= SHN_LORESERVE)
        return false;
    return gelf_getshdr(elf_getscn(symbols->file->elf, section), header) &&
           header->sh_flags & SHF_ALLOC;
}

Binding elf_binding(const GElf_Sym *symbol)
{
    int binding = GELF_ST_BIND(symbol->st_info);
    return binding == STB_GLOBAL ? BINDING_GLOBAL
           : binding == STB_WEAK ? BINDING_WEAK
                                 : BINDING_LOCAL;
}

static SymbolEntry entry_for(const GElf_Sym *symbol, const char *name, const GElf_Shdr *section)
{
    return (SymbolEntry){
        .address = symbol->st_value,
        .size = symbol->st_size,
        .limit = saturating_add(section->sh_addr, section->sh_size),
        .name = name,
        .binding = elf_binding(symbol),
    };
}

/* Assembly often leaves its functions without a type, but so are the marks that tools leave. */
static const char *name_of_code(const ElfSymbols *symbols, const GElf_Sym *symbol)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    if (type != STT_NOTYPE && type != STT_FUNC && type != STT_GNU_IFUNC)
        return "";
    const char *name = elf_symbols_name(symbols, symbol);
    bool is_mark =
        type == STT_NOTYPE && (*name == '$' || *name == '.' || g_str_has_prefix(name, "__start_") ||
                               g_str_has_prefix(name, "__stop_"));
    return is_mark ? "" : name;
}

/* On big-endian POWER a function's symbol names a descriptor, whose first word is the code. */
static bool follow_descriptor(const ElfFile *binary, SymbolEntry *entry)
{
    Cursor descriptor = elf_file_bytes_from(binary, entry->address, sizeof(uint64_t));
    entry->address = cursor_u64(&descriptor);
    const GElf_Phdr *segment = elf_file_segment_at(binary, entry->address);
    if (descriptor.failed || !segment)
        return false;
    entry->limit = saturating_add(segment->p_vaddr, segment->p_memsz);
    return true;
}

/* Makes the entry's address that of its code, if it has any. */
static bool place_code(const ElfFile *file, const ElfFile *binary, const GElf_Shdr *section,
                       SymbolEntry *entry)
{
    /* The kernel puts a module's .text first; where it puts the rest is not recorded. */
    if (file->header.e_type == ET_REL)
        return strcmp(elf_file_section_name(file, section), ".text") == 0;
    if (!(section->sh_flags & SHF_EXECINSTR))
        return file->header.e_machine == EM_PPC64 &&
               strcmp(elf_file_section_name(file, section), ".opd") == 0 &&
               follow_descriptor(binary, entry);
    if (file->header.e_machine == EM_ARM) /* the low bit marks Thumb code */
        entry->address &= ~UINT64_C(1);
    return entry->address >= section->sh_addr && entry->address < entry->limit;
}

/* Link-time optimization makes units of its own, and the linker one for hidden symbols. */
static const char *source_of_unit(const char *file)
{
    return *file && *file != '<' && !g_str_equal(file, "ld-temp.o") && !strstr(file, ".ltrans")
               ? file
               : NULL;
}

static bool is_old_version(const ElfSymbols *symbols, size_t index)
{
    enum { NOT_THE_DEFAULT = 0x8000 };
    GElf_Versym version;
    return gelf_getversym(symbols->versions, (int)index, &version) && version & NOT_THE_DEFAULT;
}

void elf_symbols_add_functions(const ElfSymbols *symbols, const ElfFile *binary, SymbolTable *table)
{
    uint32_t unit = symbol_table_add_unit(table, NULL);
    GElf_Sym symbol;
    GElf_Shdr section;
    for (size_t i = 0; elf_symbols_get(symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            unit = symbol_table_add_unit(table, source_of_unit(elf_symbols_name(symbols, &symbol)));
        const char *name = name_of_code(symbols, &symbol);
        if (!*name || !section_of(symbols, i, &symbol, &section))
            continue;
        SymbolEntry entry = entry_for(&symbol, name, &section);
        entry.unit = GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? unit : 0;
        entry.is_old_version = is_old_version(symbols, i);
        if (place_code(symbols->file, binary, &section, &entry))
            symbol_table_add(table, &entry);
    }
}

void elf_symbols_add_variables(const ElfSymbols *symbols, SymbolTable *table)
{
    GElf_Sym symbol;
    GElf_Shdr section;
    for (size_t i = 0; elf_symbols_get(symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_size ||
            symbols->file->header.e_type == ET_REL || !section_of(symbols, i, &symbol, &section))
            continue;
        SymbolEntry entry = entry_for(&symbol, elf_symbols_name(symbols, &symbol), &section);
        if (*entry.name)
            symbol_table_add(table, &entry);
    }
}
