#include "image/source/sources.h"

#include "base/file.h"
#include "image/store.h"

enum { LARGEST_SOURCE = 64 << 20 };

typedef struct {
    char *path;
    char *text; /* NULL if the file was not found */
    GPtrArray *lines;
    char *fetch_failure;
    struct timespec modified; /* zero for a copy from debuginfod, which is the right version */
} SourceFile;

struct Sources {
    ImageStore *store;
    const ElfFile *binary;
    GHashTable *files; /* path to SourceFile */
    GHashTable *local; /* the same, without downloads */
};

static void source_file_free(SourceFile *file)
{
    g_ptr_array_unref(file->lines);
    g_free(file->text);
    g_free(file->fetch_failure);
    g_free(file->path);
    g_free(file);
}

Sources *sources_new(ImageStore *store, const ElfFile *binary)
{
    Sources *sources = g_new(Sources, 1);
    *sources = (Sources){
        store, binary,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)source_file_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)source_file_free)};
    return sources;
}

void sources_free(Sources *sources)
{
    g_hash_table_unref(sources->local);
    g_hash_table_unref(sources->files);
    g_free(sources);
}

static bool load(ImageStore *store, SourceFile *file, const char *path)
{
    size_t size;
    struct stat status;
    /* Files in /proc and /sys claim a size that they do not have, and some of them never end. */
    if (stat(path, &status) != 0 || status.st_size == 0 ||
        !(file->text = file_read_regular(path, LARGEST_SOURCE, &size, NULL)))
        return false;
    file_set_add_path(store->inputs, path);
    file->path = g_strdup(path);
    file->modified = status.st_mtim;
    for (char *line = file->text, *end = line + size; line < end;) {
        char *stop = memchr(line, '\n', end - line);
        stop = stop ? stop : end;
        if (stop > line && stop[-1] == '\r')
            stop[-1] = '\0';
        *stop = '\0';
        g_ptr_array_add(file->lines, line);
        line = stop + 1;
    }
    return true;
}

/* `path` with the directory OLD of "OLD=NEW" replaced, or NULL if it is not in there. */
static char *remapped(const char *path, const char *map)
{
    const char *equals = strchr(map, '=');
    if (!equals)
        return NULL;
    size_t length = equals - map;
    if (strncmp(path, map, length) != 0 ||
        (length && map[length - 1] != '/' && path[length] && path[length] != '/'))
        return NULL;
    return g_build_filename(equals[1] ? equals + 1 : ".", path + length, NULL);
}

static SourceFile *find_local(ImageStore *store, const char *path, const ElfFile *binary)
{
    SourceFile *file = g_new0(SourceFile, 1);
    file->lines = g_ptr_array_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (char **map = store->search.source_maps; map && *map; map++) {
        char *moved = remapped(path, *map);
        if (moved)
            g_ptr_array_add(paths, moved);
    }
    store_add_beside(store, paths, path, binary);
    for (guint i = 0; i < paths->len; i++)
        if (load(store, file, paths->pdata[i]))
            break;
    return file;
}

static SourceFile *find_source(ImageStore *store, const char *path, const ElfFile *binary)
{
    SourceFile *file = find_local(store, path, binary);
    if (file->text)
        return file;
    g_auto(Fetched) fetched =
        debuginfod_fetch_source(store_debuginfod(store), &binary->build_id, path);
    if (fetched.path && load(store, file, fetched.path))
        file->modified = (struct timespec){0};
    if (!fetched.is_declined)
        file->fetch_failure = g_steal_pointer(&fetched.failure);
    return file;
}

static bool is_newer(const SourceFile *file, const ElfFile *binary)
{
    return file->modified.tv_sec && binary->status.st_mtime > 0 &&
           is_later(file->modified, binary->status.st_mtim);
}

static const SourceFile *open_source(Sources *sources, const char *path, Diagnostics *diagnostics)
{
    const ElfFile *binary = sources->binary;
    SourceFile *file = g_hash_table_lookup(sources->files, path);
    if (!file) {
        file = find_source(sources->store, path, binary);
        g_hash_table_insert(sources->files, g_strdup(path), file);
    }
    if (file->fetch_failure)
        diagnose(diagnostics, SEVERITY_WARNING, "some source is missing: %s", file->fetch_failure);
    if (!file->text)
        diagnose(diagnostics, SEVERITY_DETAIL,
                 "%s: source not found; if it has moved, use --source-map OLD=NEW", path);
    else if (is_newer(file, binary))
        diagnose(diagnostics, SEVERITY_WARNING, "%s is newer than %s; its lines may be out of step",
                 file->path, binary->path);
    return file;
}

const char *sources_line(Sources *sources, SourceLine line, Diagnostics *diagnostics)
{
    const SourceFile *file = open_source(sources, line.file, diagnostics);
    return line.line - 1 < file->lines->len ? file->lines->pdata[line.line - 1] : NULL;
}

static const GPtrArray *lines_if_current(const Sources *sources, const SourceFile *file)
{
    return file->text && !is_newer(file, sources->binary) ? file->lines : NULL;
}

const GPtrArray *sources_current_lines(Sources *sources, const char *path, Diagnostics *diagnostics)
{
    return lines_if_current(sources, open_source(sources, path, diagnostics));
}

const GPtrArray *sources_local_lines(Sources *sources, const char *path)
{
    SourceFile *file = g_hash_table_lookup(sources->local, path);
    if (!file) {
        file = find_local(sources->store, path, sources->binary);
        g_hash_table_insert(sources->local, g_strdup(path), file);
    }
    return lines_if_current(sources, file);
}
