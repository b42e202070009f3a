/* Where an ELF file's names come from: symbol tables, PLT stubs and .eh_frame. */
#pragma once

#include "image/elf/elf_file.h"
#include "image/symbols/symbol_table.h"

/* A .symtab or a .dynsym. */
typedef struct {
    const ElfFile *file;
    Elf_Data *symbols;  /* NULL if the file has no such table */
    Elf_Data *sections; /* for indexes too large for a symbol's own field, or NULL */
    Elf_Data *versions; /* of a .dynsym, or NULL */
    size_t names;
} ElfSymbols;

/* `type` is SHT_SYMTAB or SHT_DYNSYM; `file` may be NULL. */
ElfSymbols elf_symbols(const ElfFile *file, GElf_Word type);

/* False past the end. */
bool elf_symbols_get(const ElfSymbols *symbols, size_t index, GElf_Sym *symbol);

/* Possibly empty. */
const char *elf_symbols_name(const ElfSymbols *symbols, const GElf_Sym *symbol);

/* False if no name has `word` in it. */
bool elf_symbols_may_spell(const ElfSymbols *symbols, const char *word);

Binding elf_binding(const GElf_Sym *symbol);

/* `binary` is the file with the contents, where the symbols come from a debug file. */
void elf_symbols_add_functions(const ElfSymbols *symbols, const ElfFile *binary,
                               SymbolTable *table);
void elf_symbols_add_variables(const ElfSymbols *symbols, SymbolTable *table);

/* Adds NAME@plt for each stub, by the slot that its code jumps through. */
void plt_add_stubs(const ElfFile *file, const ElfSymbols *all, SymbolTable *table);

/* The sorted AddressRanges of the functions that .eh_frame describes. */
GArray *eh_frame_functions(const ElfFile *file);
