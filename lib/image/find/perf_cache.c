#include "image/find/perf_cache.h"

char *perf_cache_folder(void)
{
    const char *chosen = g_getenv("PERF_BUILDID_DIR");
    if (chosen && *chosen)
        return g_strdup(chosen);
    const char *home = g_getenv("HOME");
    return g_build_filename(home ? home : "", ".debug", NULL);
}

static void cached_file_clear(void *cached)
{
    g_free(((CachedFile *)cached)->path);
}

GArray *perf_cache_files(const char *recorded_path)
{
    GArray *files = g_array_new(FALSE, FALSE, sizeof(CachedFile));
    g_array_set_clear_func(files, cached_file_clear);
    g_autofree char *cache = perf_cache_folder();
    g_autofree char *folder = g_build_filename(cache, recorded_path, NULL);
    g_autoptr(GDir) builds = g_dir_open(folder, 0, NULL);
    for (const char *name; builds && (name = g_dir_read_name(builds));) {
        g_autofree char *entry = g_build_filename(folder, name, NULL);
        char *path = g_build_filename(entry, "elf", NULL);
        CachedFile cached = {path, build_id_parse(name), host_file_at(path), host_file_at(entry)};
        g_array_append_val(files, cached);
    }
    return files;
}
