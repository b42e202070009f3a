/* The shortest names that tell source files apart: "x/util.c" and "y/util.c". */
#pragma once

#include <glib.h>

typedef struct PathLabels PathLabels;

/* The paths may repeat, and be spelled in several ways. */
PathLabels *path_labels_new(const GPtrArray *paths);
void path_labels_free(PathLabels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathLabels, path_labels_free)

/* Lasts as long as both arguments. For a path that was not among them it is the base name. */
const char *path_label(const PathLabels *labels, const char *path);

const char *path_base_name(const char *path);
