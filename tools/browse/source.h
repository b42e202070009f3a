/* The files that a profile is read from, kept so that it can be read again for another time. */
#pragma once

#include "failure.h"

typedef struct {
    GPtrArray *paths;
    char **names;  /* settings, which say what to call them */
    GArray *files; /* descriptors of those that have no name on any disk */
} Source;

Source *source_new(void);
Source *source_ref(Source *source);
void source_unref(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_unref)

/* A pipe can be read only once, so this copies it. "-" is standard input. */
bool source_add(Source *source, const char *path, GError **error);

/*
 * Adds an empty file that is gone with the source, however the process ends. Returns a path by
 * which a child process can write it too, or NULL.
 */
const char *source_add_empty(Source *source, const char *name, GError **error);
