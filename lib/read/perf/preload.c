#include "read/perf/preload.h"

#include <pthread.h>
#include <stdatomic.h>

struct Preload {
    ImageStore *store;
    char **functions;
    Profile *files; /* has only modules */
    pthread_t thread;
    bool has_kernel; /* among the binaries with samples */
    bool is_running;
    atomic_bool is_stopped;
};

static bool is_wanted(const Preload *preload, Image *image)
{
    for (char **name = preload->functions; name && *name; name++)
        if (image_may_name(image, *name))
            return true;
    return !preload->functions;
}

static void *load_symbols(void *data)
{
    Preload *preload = data;
    /* Symbols that are needed anyway are loaded in turn, so as to leave the reader a processor. */
    if (preload->has_kernel)
        image_store_await_kernel(preload->store);
    Images *images = images_new(preload->store, preload->files, preload->files->diagnostics);
    for (ModuleId id = 1; id < preload->files->modules->len && !preload->is_stopped; id++) {
        image_store_lock(preload->store);
        if (is_wanted(preload, images_get(images, id)))
            image_symbol_at(images_get(images, id), 0);
        image_store_unlock(preload->store);
    }
    images_free(images);
    return NULL;
}

static bool is_user_file(const char *path)
{
    return g_path_is_absolute(path) && !strstr(path, ".ko") && !strstr(path, "vmlinux");
}

Preload *preload_start(const Recording *recording, const ReadRequest *request)
{
    Preload *preload = g_new0(Preload, 1);
    preload->store = request->store;
    preload->functions = request->functions;
    preload->has_kernel = g_hash_table_contains(recording->build_ids, KERNEL_NAME);
    preload->files = profile_new(0);
    preload->files->origin = recording->profile->origin;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, recording->build_ids);
    for (void *path, *id; g_hash_table_iter_next(&iterator, &path, &id);)
        if (is_user_file(path))
            profile_add_module(preload->files, &(Module){MODULE_FILE, strrchr(path, '/') + 1, path,
                                                         *(BuildId *)id});
    preload->is_running = pthread_create(&preload->thread, NULL, load_symbols, preload) == 0;
    return preload;
}

void preload_stop(Preload *preload)
{
    if (!preload)
        return;
    preload->is_stopped = true;
    if (preload->is_running)
        pthread_join(preload->thread, NULL);
    profile_free(preload->files);
    g_free(preload);
}
