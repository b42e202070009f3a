/* Writing a file whole or not at all. */
#pragma once

#include "base/file_set.h"

#include <glib.h>
#include <stdio.h>

/*
 * A file that has no name until it is complete, so that nothing is left however the program ends.
 * Devices and pipes are written in place.
 */
typedef struct {
    FILE *stream;
    char *name;   /* as the user gave it */
    char *target; /* with symbolic links followed; NULL when in place */
    FileSet *inputs;
} OutputFile;

/*
 * The file is never one of `inputs`, and nobody may read it who may not read them all. Those that
 * are added before the commit count too. `inputs` may be NULL.
 */
bool output_file_open(OutputFile *output, const char *path, FileSet *inputs, GError **error);
bool output_file_commit(OutputFile *output, GError **error);

/* Discards the file, unless it was committed. */
void output_file_clear(OutputFile *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutputFile, output_file_clear)
