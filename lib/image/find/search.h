/* Looking for what backs one module, and keeping the reason if nothing does. */
#pragma once

#include "base/pages.h"
#include "image/find/survey.h"
#include "image/store.h"

typedef struct {
    ImageStore *store;
    const Profile *profile;
    const Siblings *siblings;
    const Module *module;
    Survey *survey;
    /* The outcome: */
    Image *image;
    bool owns_backing;
    char *source;        /* where the symbols came from, unless the image's ELF file says that */
    char *problem;       /* why there are none, and what to do */
    char *fetch_failure; /* why debuginfod did not help, if it was asked */
    bool is_usual;       /* the problem, or the lack of proof, deserves no warning */
} Search;

/* One for each kind of module. */
void search_binary(Search *search);
void search_vdso(Search *search);
void search_anonymous(Search *search);
void search_kernel(Search *search);
void search_kernel_module(Search *search);
void search_linked(Search *search);

void search_accept(Search *search, Backing *backing, ImageStatus status, const char *source);
void search_accept_file(Search *search, ElfFile *file, ImageStatus status);

/* Keeps the first reason, except that a file which does not match outranks one that is missing. */
void search_fail(Search *search, ImageStatus status, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Refuses `name`, which has the build id `found`. */
void search_fail_build_id(Search *search, const char *name, const BuildId *found,
                          const char *remedy);

/*
 * Accepts the file with the module's build id, if it is given with --binary, is at one of `paths`,
 * is in perf's cache as `cached_name`, or is known to debuginfod and `may_fetch`.
 */
bool search_by_build_id(Search *search, GPtrArray *paths, const char *cached_name, bool may_fetch);

/* Whether a file given with --binary has the module's name. */
bool search_is_namesake(const Search *search, const char *given);

/* The module's path without " (deleted)", to be freed; NULL unless it is absolute. */
char *module_file_path(const Module *module);
