/* The way from a type down to the member that an access touches. */
#pragma once

#include "fields/types.h"

/* `size` bytes at `offset` plus some multiple of `stride`, from the start of a `type`. */
typedef struct {
    Type *type;
    int64_t offset;
    int64_t stride;
    int64_t size;
    bool is_single; /* it is one object, where a pointer may point into an array of them */
} TypedAccess;

/* Worst first. */
typedef enum {
    FIT_NONE,
    FIT_DOUBTFUL, /* a cast or a folded constant would look the same */
    FIT_LOOSE,    /* part of a number, or several elements or members at once */
    FIT_EXACT,
} Fit;

typedef struct {
    Type *holder;
    int64_t offset;   /* of the access within the holder */
    const Part *part; /* NULL for an element of an array */
} Step;

enum { LONGEST_PATH = 24 };

typedef struct {
    Fit fit;
    bool is_indexed;   /* it starts with an element, other than the first, of an array of `type` */
    bool is_ambiguous; /* it stops short, at a union or among bit fields */
    Type *leaf;
    int64_t leaf_offset;
    int length;
    Step steps[LONGEST_PATH];
} Path;

/*
 * `source` is the line of code that makes the access, or NULL. A member that it mentions is
 * chosen among those that share their bytes, and is not doubtful.
 */
void path_find(TypedAccess access, const char *source, Path *path);

/* Whether it enters a member that has a name. */
bool path_has_member(const Path *path);

/* Whether `source` mentions the last member of the path. */
bool path_is_mentioned(const Path *path, const char *source);

/* Whether a whole `inner` surely starts where `access` does. Its size is not used. */
bool access_starts_type(TypedAccess access, Type *inner);
