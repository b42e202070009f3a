/* Tags and typedefs by name, each once however many units repeat it. */
#pragma once

#include "image/dwarf/die.h"

#include <glib.h>

typedef struct TypeNames TypeNames;

typedef struct {
    char *name; /* qualified */
    Dwarf_Die die;
    int size;
    Dwarf_Word line;
} NamedType;

TypeNames *type_names_new(void);
void type_names_free(TypeNames *names);

void type_names_add(TypeNames *names, const char *scope, Dwarf_Die *die, int size);

/* The NamedTypes that type_name_matches() accepts, in a new array. */
GPtrArray *type_names_find(const TypeNames *names, const char *asked);

/* Appends the qualified names, in no order. */
void type_names_list(const TypeNames *names, GPtrArray *list);
