/*
 * Finding the images of a profile's modules.
 *
 * Nothing in image/ is thread-safe, because elfutils is not. Threads that share a store take its
 * lock around every use of it, and of the Images and images that came from it.
 */
#pragma once

#include "base/file_set.h"
#include "base/option.h"
#include "image/image.h"

typedef struct {
    char *symfs;
    char **binaries;    /* files to try before any other */
    char **source_maps; /* OLD=NEW prefixes */
    char *vmlinux;
    char *kallsyms;
} ImageSearch;

extern const Option image_search_options[];

/* Loaded files, shared by all the profiles that were recorded from them. */
typedef struct ImageStore ImageStore;

/* Copies `search`. Fails if a file or directory that it names cannot be used. */
ImageStore *image_store_new(const ImageSearch *search, GError **error);
void image_store_free(ImageStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImageStore, image_store_free)

/* Every file that the store has opened or was given. The caller may add its own. */
FileSet *image_store_inputs(ImageStore *store);

/* Fails if a file was overwritten while it was being read, since its answers may then be wrong. */
bool image_store_check_files(ImageStore *store, GError **error);

/* The lock is recursive. */
void image_store_lock(ImageStore *store);
void image_store_unlock(ImageStore *store);

/* Starts the slow loading of kernel symbols on another thread. It needs no lock. */
void image_store_expect_kernel(ImageStore *store);
void image_store_await_kernel(ImageStore *store);

typedef struct Decoding Decoding;

/*
 * Has other threads decode distinct functions, in the order in which they will be asked for, where
 * that pays. A store has one at a time, which is stopped before its lock is given up.
 */
Decoding *decoding_start(ImageStore *store, size_t most, unsigned jobs);

/* The threads start on each function as it is added, up to `most`. Complete it after the last. */
void decoding_add(Decoding *decoding, Image *image, const Symbol *symbol);
void decoding_complete(Decoding *decoding);

bool decoding_is_under_way(const ImageStore *store);
void decoding_stop(Decoding *decoding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoding, decoding_stop)

/* What is at a location. */
typedef struct {
    Image *image;         /* never NULL */
    const Symbol *symbol; /* or NULL */
    const char *name;     /* the symbol's, or what the text gave; else NULL */
    uint64_t address;     /* link-time; of a return address, not of the call before it */
    bool has_address;
    bool is_return;
} Site;

/* One profile's view of a store. What it says does not depend on what other views were asked. */
typedef struct Images Images;

/* As it opens each image, it tells `diagnostics` where the symbols came from, or why not. */
Images *images_new(ImageStore *store, const Profile *profile, Diagnostics *diagnostics);
void images_free(Images *images);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Images, images_free)

/* Never NULL: an image that could not be found answers nothing. */
Image *images_get(Images *images, ModuleId module);

/* Why a module has no usable binary, and what to do; NULL if it has one, or that hardly matters. */
const char *images_problem(Images *images, ModuleId module);

/* Turns a position in a module into a link-time address. */
bool images_address(Images *images, ModuleId module, uint64_t position, uint64_t *address);

/* Each location is resolved once. */
const Site *images_site(Images *images, LocationId location);

/* The source line of a location, from its image or as the text gave it. */
SourceLine images_line(Images *images, LocationId location);
