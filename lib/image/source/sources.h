/* The text of source files. */
#pragma once

#include "image/elf/elf_file.h"
#include "image/images.h"

/* A line without its ending, or NULL. Says so if the file is missing, or newer than `binary`. */
const char *source_text(ImageStore *store, SourceLine line, const ElfFile *binary,
                        Diagnostics *diagnostics);

typedef struct SourceFile SourceFile;
void source_file_free(SourceFile *file);
