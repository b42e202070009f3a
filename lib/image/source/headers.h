/* The macros that source files define. Conditions are not evaluated, so a name may have several. */
#pragma once

#include "image/dwarf/debug_info.h"
#include "image/source/sources.h"

typedef struct Headers Headers;

typedef struct {
    GPtrArray *parameters; /* NULL if it takes none; the last may be "..." */
    GPtrArray *body;
} Macro;

/* Tokens are kept in `strings`. */
Headers *headers_new(Sources *sources, StringPool *strings);
void headers_free(Headers *headers);

/* The files whose macros a unit may use: those that its line table names, and what they include. */
const GPtrArray *headers_of_unit(Headers *headers, DebugInfo *info, uint64_t address);

/* Appends each distinct Macro of that name in those files. */
void headers_find(Headers *headers, const GPtrArray *files, const char *name, GPtrArray *macros);
