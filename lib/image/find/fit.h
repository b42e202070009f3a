/* Whether a profile's samples fall on a file's instructions. In another build most do not. */
#pragma once

#include "image/find/search.h"

/* `shift` turns the positions of anonymous code into addresses. True if there is no telling. */
bool samples_fit(const Search *search, const ElfFile *file, uint64_t shift);
