/* DWARF's types without their typedefs and qualifiers, read as they are needed. */
#pragma once

#include "image/dwarf/die.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Types Types;
typedef struct Type Type;

typedef enum {
    TYPE_OPAQUE, /* void, a function, or whatever has no definition */
    TYPE_SCALAR,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_UNION,
} TypeKind;

struct Type {
    TypeKind kind;
    const char *name; /* of a struct or union: its tag, or else its typedef; may be NULL */
    int64_t size;
    int64_t count; /* of an array's elements; zero if unknown */
    /* The rest is for the functions below. */
    Types *owner;
    Dwarf_Die die;
    Type *target;
    GArray *parts;
    const char *scope, *identity;
};

/* A member of a struct or union, or a base class. */
typedef struct {
    int64_t offset;
    int64_t size;     /* of a bit field, the bytes that have any of its bits */
    const char *name; /* NULL for a base class or an anonymous member */
    Type *type;
    Dwarf_Die die;
    uint16_t bits; /* zero unless it is a bit field */
    bool is_base;
} Part;

/* Finds the definition of a class that a unit only declares, by its qualified name. */
typedef bool DefinitionFinder(void *data, const char *name, Dwarf_Die *definition);

Types *types_new(int pointer_size, bool is_big_endian, DefinitionFinder *find, void *data);
void types_free(Types *types);

/* The type that a DIE is, and the type that a variable, member or function has. Never NULL. */
Type *type_from(Types *types, Dwarf_Die *die);
Type *type_of(Types *types, Dwarf_Die *die);

/* What a pointer points to, or an array's element. */
Type *type_target(Type *type);

/* In order of offset. */
const Part *type_parts(Type *type, guint *count);

/* The namespaces and classes around a type's DIE, as "store::Index::"; or "". */
const char *types_scope_of(Types *types, Dwarf_Die *die);

/* Of a struct or union that has a name; see Holder. */
const char *type_identity(Type *type);

/* Each unit has its own copy of a type. */
bool type_equal(Type *a, Type *b);

/* Whether it is, or ends in, an array that may run on past its declared end. */
bool type_is_open_ended(Type *type);

/* The type of a variable or member as it is written in C. To be freed. */
char *type_spelling_of(Dwarf_Die *die);

static inline bool tag_is_record(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static inline bool type_has_members(const Type *type)
{
    return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}
