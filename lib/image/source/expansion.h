/* A line of source as the compiler saw it, as far as the macros can be found. */
#pragma once

#include "image/dwarf/debug_info.h"
#include "image/source/sources.h"

typedef struct Expander Expander;

Expander *expander_new(Sources *sources, DebugInfo *info);
void expander_free(Expander *expander);

/*
 * The tokens of a line, and of the lines that its parentheses reach, with the macros of the unit at
 * `address` expanded; to be freed. A macro with several definitions gives ((one) ? (other)). NULL
 * if the source is missing, newer than the binary or too long. `line` moves past what was read.
 */
GPtrArray *expander_take(Expander *expander, uint64_t address, SourceLine *line,
                         Diagnostics *diagnostics);

/* The line after the first pair of braces from `start` on, or zero without source. */
uint32_t expander_end_of_body(Expander *expander, SourceLine start, Diagnostics *diagnostics);
