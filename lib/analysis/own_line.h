/* Where a program's own source uses code that was inlined from a library's header. */
#pragma once

#include "image/image.h"

/*
 * The library's function, and the program's line that calls it. It has no name unless the
 * instruction at `address` is from such a header.
 */
InlineFrame library_call_at(Image *image, uint64_t address);
