/*
 * Naming PLT stubs. Linkers lay them out in many ways, so counting stubs against relocations gives
 * wrong names. Each stub's own code says which slot it jumps through, and the slot has the name.
 */
#include "image/elf/elf_symbols.h"

typedef struct {
    uint64_t address;
    const char *name;
} NamedAddress;

typedef struct {
    const ElfFile *file;
    ElfSymbols symbols;
    const ElfSymbols *all;
    GArray *slots;          /* NamedAddress */
    SymbolTable *resolvers; /* NULL until a slot needs them */
    uint64_t got;           /* what %ebx holds on i386 */
} Stubs;

static const char *name_at(GArray *names, uint64_t address)
{
    guint index = first_from_address(names, address);
    if (index == names->len || g_array_index(names, NamedAddress, index).address != address)
        return NULL;
    return g_array_index(names, NamedAddress, index).name;
}

static void add_resolvers(SymbolTable *resolvers, const ElfSymbols *symbols)
{
    GElf_Sym symbol;
    for (size_t i = 0; elf_symbols_get(symbols, i, &symbol); i++) {
        const char *name =
            GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC ? elf_symbols_name(symbols, &symbol) : "";
        if (*name)
            symbol_table_add(resolvers, &(SymbolEntry){symbol.st_value, 1, .name = name,
                                                       .binding = elf_binding(&symbol)});
    }
}

/* A slot without a symbol is filled by an ifunc resolver, which has the function's name. */
static const char *resolver_name(Stubs *stubs, uint64_t slot, uint64_t address)
{
    if (!stubs->resolvers) {
        stubs->resolvers = symbol_table_new(ALIAS_BEST);
        add_resolvers(stubs->resolvers, &stubs->symbols);
        add_resolvers(stubs->resolvers, stubs->all);
        symbol_table_finish(stubs->resolvers, NULL);
    }
    if (!address) { /* without addends, the slot itself holds the address */
        Cursor contents = elf_file_bytes_from(stubs->file, slot, sizeof address);
        address = elf_file_read_word(stubs->file, &contents);
    }
    const Symbol *resolver = symbol_table_at(stubs->resolvers, address);
    return resolver ? resolver->name : NULL;
}

static bool is_slot_relocation(int machine, uint64_t type)
{
    static const struct {
        int machine;
        uint64_t jump, data, indirect;
    } types[] = {
        {EM_X86_64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE},
        {EM_386, R_386_JMP_SLOT, R_386_GLOB_DAT, R_386_IRELATIVE},
        {EM_AARCH64, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (types[i].machine == machine)
            return type == types[i].jump || type == types[i].data || type == types[i].indirect;
    return false;
}

static void add_slots(Stubs *stubs, Cursor relocations, bool has_addends)
{
    const ElfFile *file = stubs->file;
    int type_bits = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 32 : 8;
    while (cursor_left(&relocations)) {
        NamedAddress slot = {.address = elf_file_read_word(file, &relocations)};
        uint64_t info = elf_file_read_word(file, &relocations);
        uint64_t addend = has_addends ? elf_file_read_word(file, &relocations) : 0;
        if (!is_slot_relocation(file->header.e_machine, info & ((UINT64_C(1) << type_bits) - 1)))
            continue;
        GElf_Sym symbol;
        if (!(info >> type_bits))
            slot.name = resolver_name(stubs, slot.address, addend);
        else if (elf_symbols_get(&stubs->symbols, info >> type_bits, &symbol))
            slot.name = elf_symbols_name(&stubs->symbols, &symbol);
        if (slot.name && *slot.name)
            g_array_append_val(stubs->slots, slot);
    }
}

static inline bool skip_bytes(Cursor *code, const char *bytes)
{
    Cursor ahead = *code;
    const uint8_t *found = cursor_bytes(&ahead, strlen(bytes));
    if (!found || memcmp(found, bytes, strlen(bytes)) != 0)
        return false;
    *code = ahead;
    return true;
}

/* Each of these reads a stub from its first byte, and gives its slot, or zero. */

static uint64_t x86_slot(const Stubs *stubs, Cursor *code, uint64_t address)
{
    const uint8_t *start = code->at;
    if (!skip_bytes(code, "\xf3\x0f\x1e\xfa")) /* endbr64, endbr32 */
        skip_bytes(code, "\xf3\x0f\x1e\xfb");
    if (skip_bytes(code, "\x41\xbb") || skip_bytes(code, "\xb9")) /* mold: mov $index,REG */
        cursor_skip(code, sizeof(uint32_t));
    skip_bytes(code, "\xf2");         /* bnd */
    if (skip_bytes(code, "\xff\xa3")) /* jmp *offset(%ebx) */
        return (uint32_t)(stubs->got + cursor_u32(code));
    if (!skip_bytes(code, "\xff\x25")) /* jmp *slot */
        return 0;
    uint32_t operand = cursor_u32(code);
    if (stubs->file->header.e_machine == EM_386)
        return operand;
    return address + (uint64_t)(code->at - start) + (uint64_t)(int32_t)operand;
}

static uint64_t aarch64_slot(Cursor *code, uint64_t address)
{
    code->swapped = G_BYTE_ORDER == G_BIG_ENDIAN; /* instructions are always little-endian */
    if (skip_bytes(code, "\x5f\x24\x03\xd5"))     /* bti c */
        address += sizeof(uint32_t);
    uint32_t adrp = cursor_u32(code), ldr = cursor_u32(code);
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0; /* not adrp x16, PAGE; ldr x17, [x16, OFFSET] */
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    pages -= (pages & 1 << 20) << 1;
    return (address & ~UINT64_C(0xfff)) + (pages << 12) + (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

/* A stub has no size of its own: it reaches to the next, but no further than any stub does. */
static void add_stubs(const Stubs *stubs, const GElf_Shdr *section, SymbolTable *table)
{
    bool is_arm = stubs->file->header.e_machine == EM_AARCH64;
    uint64_t step = is_arm ? 4 : 8, longest = is_arm ? 24 : 16;
    Cursor all = elf_file_contents(stubs->file, section);
    g_autoptr(GString) text = g_string_new(NULL);
    SymbolEntry stub = {.binding = BINDING_STUB};
    for (uint64_t offset = 0; offset <= cursor_left(&all); offset += step) {
        uint64_t address = section->sh_addr + offset;
        Cursor code = cursor_ahead(all, offset);
        uint64_t slot = is_arm ? aarch64_slot(&code, address) : x86_slot(stubs, &code, address);
        if (stub.name &&
            (slot || offset == cursor_left(&all) || address - stub.address >= longest)) {
            stub.size = address - stub.address;
            symbol_table_add(table, &stub);
            stub.name = NULL;
        }
        const char *name = slot && !code.failed ? name_at(stubs->slots, slot) : NULL;
        if (name) {
            g_string_append_len(g_string_truncate(text, 0), name, (gssize)strcspn(name, "@"));
            stub.name = symbol_table_keep(table, g_string_append(text, "@plt")->str);
            stub.address = address;
            offset = (uint64_t)(code.at - 1 - all.at) / step * step; /* skip what was read */
        }
    }
}

/* How many dynamic relocations, often nearly all, come first and only add the load address. */
static uint64_t count_relative(const ElfFile *file)
{
    GElf_Shdr header;
    if (!elf_file_section(file, ".dynamic", &header))
        return 0;
    for (Cursor entries = elf_file_contents(file, &header); cursor_left(&entries);) {
        uint64_t tag = elf_file_read_word(file, &entries);
        uint64_t value = elf_file_read_word(file, &entries);
        if (tag == DT_RELACOUNT || tag == DT_RELCOUNT)
            return value;
    }
    return 0;
}

static void add_slots_of(Stubs *stubs, const char *section)
{
    GElf_Shdr header;
    if (!elf_file_section(stubs->file, section, &header))
        return;
    uint64_t relative = g_str_has_suffix(section, ".dyn") ? count_relative(stubs->file) : 0;
    uint64_t skipped = MIN(relative * header.sh_entsize, header.sh_size);
    add_slots(stubs,
              elf_file_read(stubs->file, header.sh_offset + skipped, header.sh_size - skipped),
              header.sh_type == SHT_RELA);
}

void plt_add_stubs(const ElfFile *file, const ElfSymbols *all, SymbolTable *table)
{
    static const char *const relocations[] = {".rela.plt", ".rela.dyn", ".rel.plt", ".rel.dyn"};
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(NamedAddress));
    Stubs stubs = {file, elf_symbols(file, SHT_DYNSYM), all, slots};
    GElf_Shdr header;
    if (elf_file_section(file, ".got.plt", &header) || elf_file_section(file, ".got", &header))
        stubs.got = header.sh_addr;
    for (size_t i = 0; i < G_N_ELEMENTS(relocations); i++)
        add_slots_of(&stubs, relocations[i]);
    sort_by_address(slots);
    for (size_t i = 0; slots->len && i < G_N_ELEMENTS(sections); i++)
        if (elf_file_section(file, sections[i], &header))
            add_stubs(&stubs, &header, table);
    symbol_table_free(stubs.resolvers);
}
