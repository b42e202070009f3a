/* What an access touches, from DWARF's variables and types carried through the instructions. */
#pragma once

#include "image/image.h"

/* A struct that an access falls in, and how far in. */
typedef struct {
    /* An identity: the qualified name, then, but for old packs, a tab and a hash of its members. */
    const char *type;
    uint64_t size;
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
    const char *plain_name; /* of what is no member: "counter", "segp[]", "*next" */
    bool is_in_variable;    /* so nothing lies around the first holder */
} Field;

#define SWITCH_TABLE_NAME "[switch table]"

/* What one of a function's instructions reads or writes, or NULL if nothing is known of it. */
const Field *image_field_at(Image *image, const Symbol *function, const Instruction *instruction);

typedef struct {
    const char *name; /* as in Field.name, after the type and its dot */
    const char *type; /* for people: "struct HASHELEMENT *", "uint32[4]" */
    uint64_t offset;
    uint64_t size;
} Member;

typedef struct {
    const char *name;     /* qualified */
    const char *identity; /* as Holder.type */
    uint64_t size;
    const Member *members; /* in order of offset */
    size_t member_count;
    const Holder *embedded; /* each struct within it, and where it starts; of an array, the first */
    size_t embedded_count;
} TypeLayout;

static inline bool holder_is(const Holder *holder, const TypeLayout *layout)
{
    return holder->size == layout->size && g_str_equal(holder->type, layout->identity);
}

/* The qualified name in an identity. To be freed. */
char *type_name_of(const char *identity);

/* `asked` may leave out outer scopes and all template arguments, unless it starts with "::". */
bool type_name_matches(const char *name, const char *asked);

/* Appends the structs, unions and classes whose name or typedef matches. They may repeat. */
void image_type_layouts(Image *image, const char *name, GPtrArray *layouts);

/* For a holder that the image gave. NULL if a pack lacks it. */
const TypeLayout *image_holder_layout(Image *image, const Holder *holder);

/* Appends the qualified names that image_type_layouts() knows, in no order. */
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
