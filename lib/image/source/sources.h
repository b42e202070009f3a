/* The text of one binary's source files. */
#pragma once

#include "image/elf/elf_file.h"
#include "image/images.h"

typedef struct Sources Sources;

Sources *sources_new(ImageStore *store, const ElfFile *binary);
void sources_free(Sources *sources);

/* A line without its ending, or NULL. Says so if the file is missing, or newer than the binary. */
const char *sources_line(Sources *sources, SourceLine line, Diagnostics *diagnostics);

/* All the lines of a file, with the same messages. NULL also if it is newer than the binary. */
const GPtrArray *sources_current_lines(Sources *sources, const char *path,
                                       Diagnostics *diagnostics);

/* The same for a file that may be of no use: nothing is downloaded, and nothing is said. */
const GPtrArray *sources_local_lines(Sources *sources, const char *path);
