#include "image/store.h"

#include "base/error.h"
#include "base/file.h"
#include "image/find/host.h"
#include "image/find/perf_cache.h"
#include "image/find/process.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

static bool check_source_map(const char *value, G_GNUC_UNUSED void *field, GError **error)
{
    return strchr(value, '=') || misuse(error, "'%s' is not of the form OLD=NEW", value);
}

const Option image_search_options[] = {
    {"symfs", OPTION_TEXT, offsetof(ImageSearch, symfs)},
    {"binary", OPTION_TEXTS, offsetof(ImageSearch, binaries)},
    {"source-map", OPTION_TEXTS, offsetof(ImageSearch, source_maps), check_source_map},
    {"vmlinux", OPTION_TEXT, offsetof(ImageSearch, vmlinux)},
    {"kallsyms", OPTION_TEXT, offsetof(ImageSearch, kallsyms)},
    {0},
};

static bool check_search(ImageStore *store, GError **error)
{
    const ImageSearch *search = &store->search;
    if (search->symfs && !g_file_test(search->symfs, G_FILE_TEST_IS_DIR))
        return failure(error, "%s: not a directory, which --symfs needs", search->symfs);
    for (char **path = search->binaries; path && *path; path++)
        if (!store_elf_file(store, *path, error))
            return false;
    if (search->vmlinux && !store_elf_file(store, search->vmlinux, error))
        return false;
    if (!search->kallsyms)
        return true;
    auto_fd int fd = file_open_regular(search->kallsyms, error);
    return fd >= 0 &&
           (store_kallsyms(store, search->kallsyms) ||
            failure(error, "%s: no kernel symbols with addresses; copy /proc/kallsyms as root",
                    search->kallsyms));
}

static GHashTable *table_by_name(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

ImageStore *image_store_new(const ImageSearch *search, GError **error)
{
    g_autoptr(ImageStore) store = g_new(ImageStore, 1);
    *store = (ImageStore){
        .search = {.symfs = g_strdup(search->symfs),
                   .binaries = g_strdupv(search->binaries),
                   .source_maps = g_strdupv(search->source_maps),
                   .vmlinux = g_strdup(search->vmlinux),
                   .kallsyms = g_strdup(search->kallsyms)},
        .cache = perf_cache_folder(),
        .inputs = file_set_new(),
        .decoder = decoder_new(),
        .files = table_by_name((GDestroyNotify)elf_file_free),
        .backings = table_by_name((GDestroyNotify)backing_free),
        .lists = table_by_name((GDestroyNotify)kallsyms_free),
    };
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&store->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    pthread_mutex_init(&store->kernel.lock, NULL);
    return check_search(store, error) ? g_steal_pointer(&store) : NULL;
}

void image_store_free(ImageStore *store)
{
    if (!store)
        return;
    store->kernel.is_unwanted = true;
    if (store->kernel.is_running)
        pthread_join(store->kernel.thread, NULL);
    kallsyms_free(store->kernel.list);
    g_free(store->kernel.path);
    pthread_mutex_destroy(&store->kernel.lock);
    pthread_mutex_destroy(&store->lock);
    debuginfod_close(store->debuginfod);
    g_hash_table_unref(store->lists);
    g_hash_table_unref(store->backings);
    g_hash_table_unref(store->files);
    decoder_free(store->decoder);
    file_set_unref(store->inputs);
    g_free(store->cache);
    options_clear(image_search_options, &store->search);
    g_free(store);
}

FileSet *image_store_inputs(ImageStore *store)
{
    return store->inputs;
}

bool image_store_check_files(ImageStore *store, GError **error)
{
    GHashTableIter files;
    g_hash_table_iter_init(&files, store->files);
    for (void *path, *file; g_hash_table_iter_next(&files, &path, &file);)
        if (elf_file_has_changed(file))
            return failure(error, "%s: was overwritten while it was being read; try again",
                           (char *)path);
    return true;
}

/* Threads that read a recording hold it for microseconds, which is less than a sleep costs. */
void image_store_lock(ImageStore *store)
{
    enum { TRIES = 4000 };
    for (int i = 0; i < TRIES; i++)
        if (pthread_mutex_trylock(&store->lock) == 0)
            return;
    pthread_mutex_lock(&store->lock);
}

void image_store_unlock(ImageStore *store)
{
    pthread_mutex_unlock(&store->lock);
}

ElfFile *store_elf_file(ImageStore *store, const char *path, GError **error)
{
    ElfFile *file = g_hash_table_lookup(store->files, path);
    if (!file && (file = elf_file_open(path, error))) {
        g_hash_table_insert(store->files, g_strdup(path), file);
        file_set_add_path(store->inputs, path);
    }
    return file;
}

ElfFile *store_own_vdso(ImageStore *store)
{
    /* No file has the empty path. */
    ElfFile *file = g_hash_table_lookup(store->files, "");
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (file || !header)
        return file;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    file = elf_file_from_memory("this machine's vdso", g_memdup2(header, size), size);
    if (file)
        g_hash_table_insert(store->files, g_strdup(""), file);
    return file;
}

/* The kernel takes tens of milliseconds to write the list, so stop once nobody wants it. */
static Kallsyms *read_kallsyms(const char *path, const atomic_bool *is_unwanted)
{
    enum { BLOCK = 1 << 18 };
    auto_fd int fd = file_open_regular(path, NULL);
    struct stat status; /* the list in /proc claims to be empty */
    size_t expected = fd >= 0 && fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    size_t room = MIN(expected, LARGEST_SYMBOL_LIST) + BLOCK;
    g_autofree char *text = g_malloc(room);
    for (size_t size = 0; fd >= 0 && !*is_unwanted && size < LARGEST_SYMBOL_LIST;) {
        if (room < size + BLOCK)
            text = g_realloc(text, room *= 2);
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, text + size, BLOCK));
        if (got < 0)
            break;
        size += (size_t)got;
        if (got == 0) {
            text[size] = '\0';
            return kallsyms_parse(g_realloc(g_steal_pointer(&text), size + 1));
        }
    }
    return NULL;
}

static void *load_ahead(void *data)
{
    KernelLoad *load = data;
    load->list = read_kallsyms(load->path, &load->is_unwanted);
    return NULL;
}

/* Most recordings are of the running kernel, and perf's copy of its list is the quicker to read. */
static char *likeliest_kallsyms(const ImageStore *store)
{
    BuildId running = host_kernel_build_id(NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    store_add_cached(store, paths, &running, "kallsyms");
    for (guint i = 0; i < paths->len; i++)
        if (g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR))
            return g_strdup(paths->pdata[i]);
    return g_strdup(RUNNING_KALLSYMS);
}

void image_store_expect_kernel(ImageStore *store)
{
    KernelLoad *load = &store->kernel;
    pthread_mutex_lock(&load->lock);
    if (!load->path && !store->search.vmlinux && !store->search.kallsyms) {
        load->path = likeliest_kallsyms(store);
        file_set_add_path(store->inputs, load->path);
        load->is_running = pthread_create(&load->thread, NULL, load_ahead, load) == 0;
    }
    pthread_mutex_unlock(&load->lock);
}

void image_store_await_kernel(ImageStore *store)
{
    KernelLoad *load = &store->kernel;
    pthread_mutex_lock(&load->lock);
    if (load->is_running)
        pthread_join(load->thread, NULL);
    load->is_running = false;
    pthread_mutex_unlock(&load->lock);
}

static Kallsyms *take_or_read_kallsyms(ImageStore *store, const char *path)
{
    KernelLoad *load = &store->kernel;
    pthread_mutex_lock(&load->lock);
    bool is_ahead = g_strcmp0(load->path, path) == 0;
    pthread_mutex_unlock(&load->lock);
    if (!is_ahead)
        return read_kallsyms(path, &load->is_unwanted);
    image_store_await_kernel(store);
    return g_steal_pointer(&load->list);
}

Kallsyms *store_kallsyms(ImageStore *store, const char *path)
{
    void *list;
    if (!g_hash_table_lookup_extended(store->lists, path, NULL, &list)) {
        file_set_add_path(store->inputs, path);
        list = take_or_read_kallsyms(store, path);
        g_hash_table_insert(store->lists, g_strdup(path), list);
    }
    return list;
}

Debuginfod *store_debuginfod(ImageStore *store)
{
    if (!store->sought_debuginfod)
        store->debuginfod = debuginfod_open();
    store->sought_debuginfod = true;
    return store->debuginfod;
}

void store_add_rooted(const ImageStore *store, GPtrArray *paths, const char *path)
{
    if (store->search.symfs)
        g_ptr_array_add(paths, g_build_filename(store->search.symfs, path, NULL));
    g_ptr_array_add(paths, g_strdup(path));
}

void store_add_beside(const ImageStore *store, GPtrArray *paths, const char *path,
                      const ElfFile *file)
{
    g_autofree char *root = process_root_of(file->path);
    store_add_rooted(store, paths, path);
    if (root)
        g_ptr_array_insert(paths, (int)paths->len - 1, g_build_filename(root, path, NULL));
}

char *build_id_path(const char *folder, const BuildId *id, const char *ending)
{
    BuildIdText hex = build_id_text(id);
    return g_strdup_printf("%s/.build-id/%.2s/%s%s", folder, hex.text, hex.text + 2, ending);
}

static void add_cache_entry(GPtrArray *paths, const char *cache, const BuildId *id,
                            const char *name)
{
    /* The entry is a directory since perf 4.8, and was the file itself before. */
    g_autofree char *entry = build_id_path(cache, id, "");
    g_ptr_array_add(paths, g_file_test(entry, G_FILE_TEST_IS_DIR)
                               ? g_build_filename(entry, name, NULL)
                               : g_steal_pointer(&entry));
}

void store_add_cached(const ImageStore *store, GPtrArray *paths, const BuildId *id,
                      const char *name)
{
    if (!id->size)
        return;
    /* With --symfs, perf keeps its cache in there, and `perf archive` is often unpacked so. */
    if (store->search.symfs) {
        g_autofree char *cache = g_build_filename(store->search.symfs, ".debug", NULL);
        add_cache_entry(paths, cache, id, name);
        add_cache_entry(paths, store->search.symfs, id, name);
    }
    add_cache_entry(paths, store->cache, id, name);
}
