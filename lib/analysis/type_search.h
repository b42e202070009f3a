/* Choosing the one type that a name means. */
#pragma once

#include "analysis/type_usage.h"

/* Sets the layout and the image of `usage`. It warns if the name fits several types. */
bool find_layout(TypeUsage *usage, Analysis *analysis, const Costs *costs, const GArray *touches,
                 const char *name, GError **error);
