/* Names that tell inlined functions apart. Finding them takes a pass over all the DWARF. */
#pragma once

#include "image/dwarf/debug_info.h"

typedef struct InlinedNames InlinedNames;

InlinedNames *inlined_names_new(DebugInfo *info);
void inlined_names_free(InlinedNames *names);

/* For an inlined call in `image`. If the function also has a symbol, it is that symbol's name. */
const char *inlined_name(InlinedNames *names, Image *image, Dwarf_Die *call);
