/*
 * Attributes of DWARF entries. Use these for any that may lead to another entry: libdw looks for
 * the target of a DWARF 5 supplementary reference, as dwz -5 writes them, in the wrong file.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* These find what the DIE has itself, or by way of its origin or specification. */

/* NULL if it has none. */
Dwarf_Attribute *die_attribute(Dwarf_Die *die, unsigned name, Dwarf_Attribute *result);
bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *result);
const char *die_text(Dwarf_Die *die, unsigned name);
const char *die_name(Dwarf_Die *die);
Dwarf_Word die_number(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise);

/* The type behind any typedefs and qualifiers. */
bool die_peel_type(Dwarf_Die *die, Dwarf_Die *result);

/* Whether its unit says that it is written in C. */
bool die_is_c(Dwarf_Die *die);

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (Dwarf_Die child, *more_ = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL; more_;    \
         more_ = dwarf_siblingof(&(child), &(child)) == 0 ? more_ : NULL)
