/* The inside of a store: every file that was opened, each once. */
#pragma once

#include "image/elf/elf_file.h"
#include "image/find/debuginfod.h"
#include "image/symbols/symbol_list.h"

#include <pthread.h>
#include <stdatomic.h>

#define RUNNING_KALLSYMS "/proc/kallsyms"

/* The list of kernel symbols that is loaded ahead of need. */
typedef struct {
    pthread_mutex_t lock;
    pthread_t thread;
    char *path; /* NULL until it is started */
    bool is_running;
    atomic_bool is_unwanted;
    Kallsyms *list;
} KernelLoad;

struct ImageStore {
    ImageSearch search;
    char *cache; /* perf's build-id cache */
    FileSet *inputs;
    pthread_mutex_t lock;
    Decoder *decoder;
    Decoding *decoding;   /* or NULL */
    GHashTable *files;    /* path to ElfFile */
    GHashTable *backings; /* of ELF files: see store_elf_backing() */
    GHashTable *lists;    /* path to Kallsyms, or to NULL */
    KernelLoad kernel;
    Debuginfod *debuginfod;
    bool sought_debuginfod;
};

ElfFile *store_elf_file(ImageStore *store, const char *path, GError **error);

/* The vdso of this process, or NULL. */
ElfFile *store_own_vdso(ImageStore *store);

/* NULL if the file is unreadable, or hides its addresses. */
Kallsyms *store_kallsyms(ImageStore *store, const char *path);

/* NULL unless the user has asked for it. */
Debuginfod *store_debuginfod(ImageStore *store);

/* These add places to look to an array of strings. */

/* `path` under --symfs, and then as it is. */
void store_add_rooted(const ImageStore *store, GPtrArray *paths, const char *path);
/* The same, and in between as the process sees it through which `file` was opened, if any. */
void store_add_beside(const ImageStore *store, GPtrArray *paths, const char *path,
                      const ElfFile *file);
/* `name` ("elf", "debug", "vdso" or "kallsyms") in perf's cache, in both of its layouts. */
void store_add_cached(const ImageStore *store, GPtrArray *paths, const BuildId *id,
                      const char *name);

/* FOLDER/.build-id/12/3456...ENDING, to be freed. The id must be known. */
char *build_id_path(const char *folder, const BuildId *id, const char *ending);

static inline bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}
