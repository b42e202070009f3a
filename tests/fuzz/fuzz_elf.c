/* What reads an ELF file without libdw: segments, symbols, PLT stubs, .eh_frame, relocations. */
#include "fuzz.h"

#include "fields/linkage.h"
#include "image/elf/debug_sections.h"
#include "image/elf/elf_symbols.h"

/* Each symbol costs a demangling and more, which would leave little time for the parsers. */
enum { MOST_CHECKED = 64 };

static void touch(Cursor bytes)
{
    size_t size = cursor_left(&bytes);
    g_free(g_memdup2(cursor_bytes(&bytes, size), size));
}

static void check_table(const ElfFile *file, SymbolTable *table)
{
    for (size_t i = 0; i < MIN(symbol_table_count(table), MOST_CHECKED); i++) {
        const Symbol *symbol = symbol_table_nth(table, i);
        g_assert_true(i == 0 || symbol_table_nth(table, i - 1)->address < symbol->address);
        g_assert_true(*symbol->name && symbol->size);
        g_assert_true(symbol_table_at(table, symbol->address) == symbol);
        g_assert_true(symbol_table_other_part(table, symbol) != symbol);
        g_free(symbol_table_full_name(table, symbol));
        touch(elf_file_bytes_from(file, symbol->address, symbol->size));
    }
}

static const char *no_file_at(G_GNUC_UNUSED void *data, G_GNUC_UNUSED uint64_t address)
{
    return NULL;
}

static void read_symbols(const ElfFile *file, const ElfFile *symbol_file)
{
    ElfSymbols all = elf_symbols(symbol_file, SHT_SYMTAB), exported = elf_symbols(file, SHT_DYNSYM);
    elf_symbols_may_spell(&all, "main");

    g_autoptr(SymbolTable) functions = symbol_table_new(ALIAS_BEST);
    elf_symbols_add_functions(&all, file, functions);
    elf_symbols_add_functions(&exported, file, functions);
    plt_add_stubs(file, &all, functions);
    g_autoptr(GArray) frames = eh_frame_functions(file);
    symbol_table_finish(functions, frames);
    symbol_table_keep_apart(functions, (SourceFinder){no_file_at});
    check_table(file, functions);

    g_autoptr(SymbolTable) variables = symbol_table_new(ALIAS_BEST);
    elf_symbols_add_variables(&all, variables);
    symbol_table_finish(variables, NULL);
    check_table(file, variables);
}

static void read_offset_table(const ElfFile *file)
{
    GElf_Shdr table;
    uint64_t address;
    const char *name;
    Linkage *linkage = linkage_new(file);
    if (elf_file_section(file, ".got", &table))
        for (uint64_t offset = 0; offset < 32; offset += 4)
            linkage_entry(linkage, table.sh_addr + offset, &address, &name);
    linkage_free(linkage);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ElfFile *file = elf_file_from_memory("input", g_memdup2(bytes, size), size);
    if (!file)
        return 0;
    ElfFile *embedded = elf_file_embedded(file);
    read_symbols(file, embedded ?: file);
    read_offset_table(file);
    touch(elf_file_debug_section(file, ".debug_str"));
    elf_file_free(embedded);
    elf_file_free(file);
    return 0;
}
