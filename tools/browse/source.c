#include "source.h"

#include "settings.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

Source *source_new(void)
{
    Source *source = g_atomic_rc_box_new(Source);
    *source = (Source){g_ptr_array_new_with_free_func(g_free),
                       .files = g_array_new(FALSE, FALSE, sizeof(int))};
    return source;
}

Source *source_ref(Source *source)
{
    return g_atomic_rc_box_acquire(source);
}

static void source_clear(void *data)
{
    Source *source = data;
    for (guint i = 0; i < source->files->len; i++)
        close(g_array_index(source->files, int, i));
    g_array_unref(source->files);
    g_strfreev(source->names);
    g_ptr_array_unref(source->paths);
}

void source_unref(Source *source)
{
    if (source)
        g_atomic_rc_box_release_full(source, source_clear);
}

static const char *add_path(Source *source, char *path, const char *name)
{
    g_ptr_array_add(source->paths, path);
    settings_add(&source->names, "name", name);
    return path;
}

const char *source_add_empty(Source *source, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "hotlock-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0 && !failure(error, "cannot make a file in %s: %s; set TMPDIR", g_get_tmp_dir(),
                           g_strerror(errno)))
        return NULL;
    unlink(path);
    g_array_append_val(source->files, fd);
    return add_path(source, g_strdup_printf("/proc/%d/fd/%d", getpid(), fd), name);
}

static bool copy(int from, int to)
{
    char buffer[1 << 16];
    for (ssize_t size; (size = read(from, buffer, sizeof buffer)) != 0;)
        if (size < 0 || write(to, buffer, (size_t)size) != size)
            return false;
    /* The reader compares a recording's age with its binaries'. Zero says that it is unknown. */
    return futimens(to, (const struct timespec[2]){{0}}) == 0;
}

static bool add_copy(Source *source, int from, const char *name, GError **error)
{
    errno = ENOSPC; /* which is what a short write means */
    return source_add_empty(source, name, error) &&
           (copy(from, g_array_index(source->files, int, source->files->len - 1)) ||
            failure(error, "%s: cannot be copied to %s: %s", name, g_get_tmp_dir(),
                    g_strerror(errno)));
}

bool source_add(Source *source, const char *path, GError **error)
{
    struct stat status;
    if (g_str_equal(path, "-") && !isatty(STDIN_FILENO))
        return add_copy(source, STDIN_FILENO, "standard input", error);
    bool is_pipe = stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    int pipe = is_pipe ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (pipe < 0)
        return add_path(source, g_strdup(path), path);
    bool is_copied = add_copy(source, pipe, path, error);
    close(pipe);
    return is_copied;
}
