/* What the words of a source line mean at one instruction. */
#pragma once

#include "fields/catalog.h"

typedef struct {
    Catalog *catalog;
    GArray *blocks; /* Dwarf_Die: the innermost function, inlined or not, and its blocks */
    Dwarf_Die units[2];
    int unit_count;
} Scope;

void scope_init(Scope *scope, Catalog *catalog, Image *image, uint64_t address);
void scope_clear(Scope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, scope_clear)

/* The type of a variable, or NULL. */
Type *scope_variable(Scope *scope, const char *name);

/* Whether it names a type. `type` is NULL if it may be one of several. */
bool scope_type(Scope *scope, const char *name, bool is_tag, Type **type);
