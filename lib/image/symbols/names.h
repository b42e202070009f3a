/*
 * The parts of a function's name. One that is shared with other functions of its image gets
 * qualifiers: parameters, as in "f(int)", and a place, as in "f (a.c)" or "f (a.c #2)".
 */
#pragma once

#include "base/string_pool.h"

#include <stdbool.h>

/* What compilers add, after a dot, to the names of the copies and pieces that they make. */
extern const char *const clone_suffixes[];

/* The length of a name without what compilers add: ".isra.0", " [clone .cold]". */
size_t name_stem_length(const char *name);

/* The length of a name without its place. */
size_t name_placeless_length(const char *name);

/* A name without what compilers add, but with its qualifiers. To be freed. */
char *name_without_suffixes(const char *name);

/* A name without qualifiers. To be freed. */
char *name_unqualified(const char *name);

/* The same without the arguments of templates either: "std::vector<>::size". To be freed. */
char *name_brief(const char *name);

/* One of several different functions that have one name. */
typedef struct {
    const char *signature; /* the name with parameters, where those are known */
    const char *file;      /* or NULL */
    bool is_global;        /* which is all that there is to say of its place */
    /* Set by namesakes_qualify(): */
    bool needs_signature;
    const char *place; /* with its space and brackets; may be empty */
} Namesake;

/* Gives each what it takes to tell it from the rest. Their order is the last resort. */
void namesakes_qualify(Namesake *const *namesakes, size_t count, StringPool *strings);
