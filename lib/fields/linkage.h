/* The tables through which code finds the addresses of variables: .got and POWER's .toc. */
#pragma once

#include "image/elf/elf_file.h"

typedef struct Linkage Linkage;

Linkage *linkage_new(const ElfFile *file);
void linkage_free(Linkage *linkage);

/* What a slot holds once loaded: a link-time `address`, or that of another image's `name`. */
bool linkage_entry(Linkage *linkage, uint64_t slot, uint64_t *address, const char **name);
