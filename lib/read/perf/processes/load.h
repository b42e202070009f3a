/* Where the loader put a file, as one mapping of its code shows. */
#pragma once

#include "image/image.h"

typedef struct {
    uint64_t bias;
    uint64_t end; /* of its last segment, link-time; zero if the file is not to be had */
} Load;

Load load_from_mapping(const Image *image, uint64_t start, uint64_t end, uint64_t offset);
