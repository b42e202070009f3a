/*
 * A compiler makes one instruction of the same access on several lines, as in the cases of a
 * switch, and keeps only one of those lines. Its cast then says nothing of the others.
 */
#pragma once

#include "fields/casts.h"

typedef struct CastLines CastLines;

CastLines *cast_lines_new(Catalog *catalog);
void cast_lines_free(CastLines *lines);

/* Whether the function has a cast to another member at that offset, on a line without its code. */
bool cast_may_be_merged(CastLines *lines, Image *image, const Body *body, uint32_t index,
                        const Cast *cast);
