/* The text of one binary's source files. */
#pragma once

#include "image/elf/elf_file.h"
#include "image/images.h"

typedef struct Sources Sources;

Sources *sources_new(ImageStore *store, const ElfFile *binary);
void sources_free(Sources *sources);

/* A line without its ending, or NULL. Says so if the file is missing, or newer than the binary. */
const char *sources_line(Sources *sources, SourceLine line, Diagnostics *diagnostics);
