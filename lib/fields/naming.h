/* Putting paths and types into words. */
#pragma once

#include "fields/fields.h"
#include "fields/values.h"

/*
 * `base` is the expression that gave the pointer, or NULL. The result and its holders are one
 * block, to be freed; it is NULL if there is nothing to say.
 */
Field *name_field(StringPool *strings, TypedValue pointer, const char *base, const Path *path);

/* As in "slots[3].xmin". To be freed. */
char *name_element(const char *variable, const Path *path);

/* One block, to be freed. */
TypeLayout *name_members(StringPool *strings, Type *type);

/* As image_lock_argument(), to be freed. NULL if the whole path is within the lock. */
char *name_lock(const Path *path);
