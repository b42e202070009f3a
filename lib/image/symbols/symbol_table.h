/* Symbols in a sorted array: one for each address that has names, demangled when first seen. */
#pragma once

#include "image/image.h"
#include "image/ranges.h"
#include "image/symbols/symbol_names.h"

/* In rising order of preference. */
typedef enum {
    BINDING_WEAK,
    BINDING_LOCAL,
    BINDING_GLOBAL,
    BINDING_STUB, /* a name that we made for a PLT stub, which beats the linker's own */
} Binding;

/* A name as a file gives it. */
typedef struct {
    uint64_t address;
    uint64_t size;    /* if zero, it reaches to whatever comes next... */
    uint64_t limit;   /* ...but not past this address */
    const char *name; /* outlives the table, or comes from symbol_table_keep(); "" if unnamed */
    uint32_t unit;    /* of a local symbol, from symbol_table_add_unit(); zero for the others */
    Binding binding;
    bool is_old_version;
} SymbolEntry;

/* How to choose among the names of one address. Both give the name that perf shows. */
typedef enum {
    ALIAS_BEST, /* ELF */
    ALIAS_LAST, /* kallsyms and perf maps */
} AliasRule;

typedef struct SymbolTable SymbolTable;

SymbolTable *symbol_table_new(AliasRule rule);
void symbol_table_free(SymbolTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolTable, symbol_table_free)

const char *symbol_table_keep(SymbolTable *table, const char *name);
/* Makes room, which saves moving the entries as they grow. */
void symbol_table_expect(SymbolTable *table, size_t more);
/* `file` outlives the table. It is NULL for a unit that the linker made from many sources. */
uint32_t symbol_table_add_unit(SymbolTable *table, const char *file);
void symbol_table_add(SymbolTable *table, const SymbolEntry *entry);

/*
 * Ends the adding. `frames` is NULL, or the sorted AddressRanges of the functions in .eh_frame:
 * those that have no name become unnamed symbols.
 */
void symbol_table_finish(SymbolTable *table, GArray *frames);

/* After that, has it qualify the names that different functions share. */
void symbol_table_keep_apart(SymbolTable *table, SourceFinder sources);

size_t symbol_table_count(const SymbolTable *table);
const Symbol *symbol_table_at(SymbolTable *table, uint64_t address);
/* The name of that symbol, still mangled; or NULL. */
const char *symbol_table_raw_name(SymbolTable *table, uint64_t address);
/* In address order. */
const Symbol *symbol_table_nth(SymbolTable *table, size_t index);
const Symbol *symbol_table_other_part(SymbolTable *table, const Symbol *symbol);

/* As symbol_full_name(). */
char *symbol_table_full_name(SymbolTable *table, const Symbol *symbol);

/* Each name at a symbol's address in turn, still mangled; NULL after the last. */
const char *symbol_table_alias(SymbolTable *table, const Symbol *symbol, size_t index);

/* The addresses of a C++ class's constructors and destructors, and perhaps of other functions. */
GArray *symbol_table_constructors(const SymbolTable *table, const char *class_name);

/* That of the first entry with the name. It looks at them all. */
bool symbol_table_address_of(const SymbolTable *table, const char *name, uint64_t *address);
