/* Putting paths and types into words. */
#pragma once

#include "fields/fields.h"
#include "fields/values.h"

typedef struct {
    StringPool *strings;
    GHashTable *holders; /* from each identity that was given out to its Type */
} Namer;

/* What gave a pointer. Either may be NULL. */
typedef struct {
    const char *expression; /* "hashp->dir" */
    const char *name;       /* "HTAB.dir", from which a plain name is made */
} Base;

/* The result and its holders are one block, to be freed; it is NULL if there is nothing to say. */
Field *name_field(Namer *namer, TypedValue pointer, Base base, const Path *path);

/* As in "slots[3].xmin". To be freed. */
char *name_element(const char *variable, const Path *path);

/* Each gives one block, to be freed. */
TypeLayout *name_members(StringPool *strings, Type *type);
TypeLayout *layout_new(StringPool *strings, const char *identity, uint64_t size,
                       const GArray *members, const GArray *embedded);

/* As image_lock_argument(), to be freed. NULL if the whole path is within the lock. */
char *name_lock(const Path *path);
