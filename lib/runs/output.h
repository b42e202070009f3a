/* The text that a benchmark printed, or that someone pasted. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { LARGEST_RUN_OUTPUT = 64 << 20 };

typedef struct {
    uint64_t number; /* in the file, from one */
    unsigned quotes; /* how many times mail has quoted it */
} LinePlace;

/* A text without what mail and terminals add to it. */
typedef struct {
    char **lines;
    LinePlace *places; /* one for each line */
} Output;

Output *output_new(const char *text, size_t size);
Output *output_read(const char *path, GError **error);
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)
