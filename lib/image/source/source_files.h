/* All the source files that a binary's line tables name, for telling those of one name apart. */
#pragma once

#include "image/dwarf/debug_info.h"

typedef struct SourceFiles SourceFiles;

SourceFiles *source_files_new(DebugInfo *info);
void source_files_free(SourceFiles *files);

/* As image_file_label(). */
const char *source_files_label(SourceFiles *files, const char *path);
