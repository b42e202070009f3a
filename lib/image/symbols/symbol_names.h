/*
 * Names that keep the different functions of one image apart. They depend on all of its symbols,
 * and not on which have samples, so that the rows of two runs meet.
 */
#pragma once

#include "base/string_pool.h"

#include <stdbool.h>

/* A function's symbol. */
typedef struct {
    uint64_t address;
    const char *raw;  /* still mangled */
    const char *file; /* of a local symbol, as its table says; else NULL */
    uint32_t unit;    /* tells apart files of one name */
    bool is_global;
    bool is_old_version; /* kept for programs that were linked long ago */
    const char *name;    /* set by symbols_qualify(); NULL if the plain name will do */
} NamedSymbol;

/* Says more of where a function comes from than its symbol does. */
typedef struct {
    /* The path of its unit, or where it was defined if the unit is the linker's; or NULL. */
    const char *(*file_at)(void *data, uint64_t address);
    void *data;
} SourceFinder;

/* Equal for raw names that may be shown alike. It demangles nothing, which would be slow. */
uint32_t symbol_name_hash(const char *raw);

/* That of the constructors of a C++ class, which is given with its scopes. */
uint32_t constructor_name_hash(const char *class_name);

/* Names NamedSymbols that are in order of address. A list of symbols has no `sources`. */
void symbols_qualify(GArray *symbols, SourceFinder sources, StringPool *strings);

/* The name with every qualifier that another build might give it. To be freed. */
char *symbol_full_name(const NamedSymbol *symbol);
