/* Names that keep different inlined functions apart. Finding them takes a pass over all the DWARF.
 */
#pragma once

#include "image/dwarf/debug_info.h"

typedef struct InlinedNames InlinedNames;

InlinedNames *inlined_names_new(DebugInfo *info);
void inlined_names_free(InlinedNames *names);

/* For an inlined call in `image`. It is also the name of the function's own symbol, if it has one.
 */
const char *inlined_name(InlinedNames *names, Image *image, Dwarf_Die *call);
