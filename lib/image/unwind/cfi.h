/* The rules for unwinding an image's frames. */
#pragma once

#include "image/image.h"

#include <elfutils/libdw.h>

/* From .eh_frame, or else from .debug_frame, in a debug file too. NULL, or to be freed. */
Dwarf_Frame *image_cfi_frame(Image *image, uint64_t link_address);
