/* The binaries that the variants ran: which images correspond, and the functions in them. */
#pragma once

#include "compare/inputs.h"

typedef struct {
    Image *image;
    const Symbol *symbol;
} FunctionPart;

typedef struct {
    const Inputs *inputs;
    const ImageUse **programs; /* each variant's main executable, in its first run; or NULL */
    GHashTable *fixed_images;  /* the matched names of those that are one build in all runs */
    bool differ;
    GHashTable *functions;    /* by variant and image, then by matched name; filled as asked for */
    GHashTable *code_changes; /* what code_change() has answered */
} Builds;

Builds match_builds(const Inputs *inputs);
void builds_clear(Builds *builds);

/* Whether a program is one that only drives a benchmark, or records it. */
bool is_load_driver(const char *name);

static inline const char *program_name(const Builds *builds, size_t variant)
{
    return builds->programs[variant] ? builds->programs[variant]->name : NULL;
}

/* The baseline's name for an image of a variant. */
const char *matched_image(const Builds *builds, size_t variant, const char *name);

/* The other way round: the image that a run has under a matched name, or NULL. */
const ImageUse *image_matched_as(const Builds *builds, const Digest *digest, const char *name);

/* The functions of a variant that go under a matched name: an array of FunctionPart, or NULL. */
const GArray *build_parts(const Builds *builds, size_t variant, const char *image,
                          const char *function);
