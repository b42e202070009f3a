/* What an access touches, from DWARF's variables and types carried through the instructions. */
#pragma once

#include "image/image.h"

/* A struct that an access falls in, and how far in. */
typedef struct {
    const char *type;
    uint64_t size; /* tells it from another of the same name */
    uint64_t offset;
} Holder;

/* Whatever is not known for sure is NULL. */
typedef struct {
    const char *name;       /* "HASHELEMENT.hashvalue"; NULL unless it is a member of a struct */
    const char *type;       /* "HASHELEMENT" */
    uint64_t offset;        /* of the access within the type */
    const char *expression; /* as the source might write it: "currBucket->hashvalue", "segp[]" */
    const Holder *holders;  /* `type`, and the structs around and within it; outermost first */
    size_t holder_count;
} Field;

/* What one of a function's instructions reads or writes, or NULL if nothing is known of it. */
const Field *image_field_at(Image *image, const Symbol *function, const Instruction *instruction);

typedef struct {
    const char *name; /* as in Field.name, after the type and its dot */
    const char *type; /* for people: "struct HASHELEMENT *", "uint32[4]" */
    uint64_t offset;
    uint64_t size;
} Member;

typedef struct {
    const char *name;
    uint64_t size;
    const Member *members; /* in order of offset */
    size_t member_count;
} TypeLayout;

/* A struct, union or class by its name or that of a typedef; NULL if the image has none. */
const TypeLayout *image_type_layout(Image *image, const char *name);

/* Appends the names that image_type_layout() knows, in no order. */
void image_type_names(Image *image, GPtrArray *names);

/* The part of a static variable at `address`, as "slots[3].xmin"; to be freed, or NULL. */
char *image_variable_member(Image *image, uint64_t address);

/*
 * The lock that is `offset` past the first argument of a call, as "Store.log_latch": the member of
 * a struct, without the insides of the lock's own type. NULL if that is not known.
 */
const char *image_lock_argument(Image *image, const Symbol *function, const Instruction *call,
                                int32_t offset);

/* What a value is called as one of a function's arguments, if that is of an enum; else NULL. */
const char *image_argument_enumerator(Image *image, const Symbol *function, unsigned index,
                                      int64_t value);
