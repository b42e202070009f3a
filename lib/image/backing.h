/*
 * What stands behind an image. Each way of backing one embeds a Backing at the start of its own
 * struct. A backing may serve several images; an image is one module of one profile.
 */
#pragma once

#include "image/images.h"
#include "image/symbols/symbol_table.h"

typedef struct Backing Backing;

/* Any but `free` may be NULL, where the backing has no answer. */
typedef struct {
    /* Each is called at most once, and only if the Backing does not have the table yet. */
    SymbolTable *(*load_functions)(Image *image);
    SymbolTable *(*load_variables)(Image *image);
    /* For a backing whose table does not pair hot and cold parts by name. */
    const Symbol *(*other_part)(Image *image, const Symbol *symbol);
    /* For code that the backing has only as text. Its bytes are tried first. */
    Function *(*parse)(Image *image, const Symbol *symbol);
    SourceLine (*line_at)(Image *image, uint64_t address);
    void (*inline_frames)(Image *image, uint64_t address, bool qualified, GArray *frames);
    char *(*full_name)(Image *image, const Symbol *symbol);
    const char *(*file_label)(Image *image, const char *path);
    const char *(*source_at)(Image *image, uint64_t address);
    /* Frees what the backing has beside the Backing, and the struct itself. */
    void (*free)(Backing *backing);
} BackingOps;

struct Backing {
    const BackingOps *ops;
    CodeSource code; /* `bytes_at` is NULL if there are no bytes */
    SymbolTable *functions;
    SymbolTable *variables;
    GHashTable *decoded; /* Symbol to Function */
    /* What lib/fields has worked out, kept here so that all the images of a backing share it. */
    void *fields;
    GDestroyNotify free_fields;
};

void backing_free(Backing *backing);

struct Image {
    Backing *backing; /* NULL if nothing was found */
    ModuleId module;
    ImageStatus status;
    uint64_t shift; /* from run-time to link-time addresses, for the kernel and its modules */
    ImageStore *store;
    Diagnostics *diagnostics;
    char *problem; /* as images_problem() */
    /*
     * What follows is here, and not in the backing, so that nothing that an image says or reports
     * depends on what other images of its backing were asked.
     */
    GHashTable *asked;  /* the part of the backing's `decoded` that was asked for; or NULL */
    GHashTable *fields; /* for lib/fields: Instruction to its Field, which is owned, or to NULL */
    GArray *arguments;  /* the same for calls: a FACT_ARGUMENT for each that has a name */
    GHashTable *variables; /* the Symbols that image_variable_at() has given; or NULL */
    GHashTable *members;   /* the addresses that image_variable_member() was asked about */
    bool told_of_fetch, told_of_dwarf;
};

/* A copy of an image that has another backing and reports nothing. It needs no freeing. */
static inline Image image_on_trial(const Image *image, Backing *backing)
{
    Image trial = *image;
    trial.backing = backing;
    trial.asked = NULL;
    trial.told_of_fetch = trial.told_of_dwarf = true;
    return trial;
}

/* NULL if the image has no functions. */
SymbolTable *image_function_table(Image *image);

/* NULL if the image has no bytes. */
static inline const CodeSource *image_code(const Image *image)
{
    return image->backing && image->backing->code.bytes_at ? &image->backing->code : NULL;
}
