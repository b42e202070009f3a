/* What an image defines outside its functions: static variables, results of functions, types. */
#pragma once

#include "fields/type_names.h"
#include "fields/types.h"
#include "image/elf_image.h"

typedef struct Catalog Catalog;

/* For an image that has debug information. The catalog serves all images of its backing. */
Catalog *catalog_new(Image *image);
void catalog_free(Catalog *catalog);

Types *catalog_types(const Catalog *catalog);

typedef struct {
    const char *name;
    Type *type;
    uint64_t address;
} Global;

/* Below, `unit` is the one to ask before all the others, or NULL. */

bool catalog_variable_at(Catalog *catalog, Image *image, Dwarf_Die *unit, uint64_t address,
                         Global *global);

/*
 * What a slot of the global offset table or TOC points to: a link-time address, or else a variable
 * of another image, which has only a name and a type.
 */
bool catalog_table_entry(Catalog *catalog, Dwarf_Die *unit, uint64_t slot, Global *global);

/* What the function at `address` returns, or NULL. */
Type *catalog_result(Catalog *catalog, Image *image, Dwarf_Die *unit, uint64_t address);

/* The type of a static variable that a unit knows by that name, or NULL. */
Type *catalog_unit_variable(Catalog *catalog, Dwarf_Die *unit, const char *name);

/* A unit's tags and typedefs; or with no unit, all that name a struct, union or class. */
const TypeNames *catalog_type_names(Catalog *catalog, Dwarf_Die *unit);
