/* Telling which cast on a source line, if any, is that of an access. */
#pragma once

#include "fields/mentions.h"
#include "fields/trace.h"

typedef struct {
    TypedValue pointer; /* to the type of the cast; its name is that of the variable, or NULL */
    Path path;
    Mention mention;
} Cast;

/* False unless exactly one member, reached through a cast, can be what the instruction touches. */
bool cast_find(Image *image, const Trace *trace, uint32_t index, const Mentions *mentions,
               Cast *cast);

/* The same, but only for a cast of a variable that is known to hold the address. */
bool cast_find_of_variable(const Readings *readings, int64_t size, const Mentions *mentions,
                           Cast *cast);
