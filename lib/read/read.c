#include "read/read.h"

#include "base/error.h"
#include "base/file.h"
#include "profile/merge.h"
#include "read/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

/* Text has no magic number, so it comes last. */
static const InputFormat *const formats[] = {
    &perf_data_format,
    &pack_format,
    &text_format,
};

static const InputFormat *detect(int fd)
{
    uint8_t head[4096];
    ssize_t size = file_read_at(fd, head, sizeof head, 0);
    for (size_t i = 0; size > 0 && i < G_N_ELEMENTS(formats); i++)
        if (formats[i]->recognises(cursor_over(head, (size_t)size, false)))
            return formats[i];
    return NULL;
}

/* A directory from `perf record --threads` or `--kcore` keeps its header in "data". */
static char *main_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? g_build_filename(path, "data", NULL)
                                                 : g_strdup(path);
}

bool read_is_binary_profile(const char *path)
{
    g_autofree char *file = main_file(path);
    auto_fd int fd = file_open_regular(file, NULL);
    const InputFormat *format = fd < 0 ? NULL : detect(fd);
    return format && format != &text_format;
}

static int open_stream(const Input *input, GError **error)
{
    if (!input->path && isatty(STDIN_FILENO)) {
        failure(error, "%s: is a terminal; pipe a profile in, or name a file", input->name);
        return -1;
    }
    int fd = input->path ? open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY)
                         : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (fd >= 0)
        return fd;
    if (errno == ENOENT && input->directory)
        failure(error, "%s: is a directory, and not one from perf record --threads", input->name);
    else if (errno == ENOENT && g_str_equal(input->name, "perf.data"))
        failure(error, "perf.data: %s; run perf record first, or name a file", g_strerror(errno));
    else
        failure(error, "%s: %s", input->name, g_strerror(errno));
    return -1;
}

/* Readers make two passes, so whatever cannot be read at offsets is copied first. */
static int open_input(Input *input, int64_t *written_at, GError **error)
{
    auto_fd int fd = open_stream(input, error);
    struct stat status;
    if (fd < 0)
        return -1;
    if (fstat(fd, &status) != 0 || S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {
        failure(error, "%s: is a device, not a profile", input->name);
        return -1;
    }
    bool in_place = S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0;
    *written_at = in_place ? status.st_mtime : 0;
    input->fd = in_place ? g_steal_fd(&fd) : file_spool(fd, input->name, error);
    if (input->fd >= 0 && fstat(input->fd, &status) == 0)
        input->size = (uint64_t)status.st_size;
    return input->fd;
}

static bool read_input(const Input *input, const ReadRequest *request, Profile *profile,
                       GError **error)
{
    if (input->size == 0)
        return failure(error, "%s: the file is empty", input->name);
    const InputFormat *format = detect(input->fd);
    if (!format)
        return failure(error, "%s: not a perf.data file, a pack, or text from perf or oprofile",
                       input->name);
    return format->read(input, request, profile, error);
}

static Profile *read_named(const char *path, const char *name, const ReadRequest *request,
                           GError **error)
{
    g_autofree char *file = g_str_equal(path, "-") ? NULL : main_file(path);
    Input input = {
        .name = file ? name : "standard input",
        .path = file,
        .directory = file && !g_str_equal(file, path) ? path : NULL,
    };
    g_autoptr(Profile) profile = profile_new(request->keep);
    profile->is_for_pack = request->is_for_pack;
    profile->origin.name = string_pool_keep(profile->strings, input.name);
    auto_fd int fd = open_input(&input, &profile->origin.written_at, error);
    file_set_add(request->inputs, fd);
    if (fd < 0 || !read_input(&input, request, profile, error))
        return NULL;
    profile->origin.is_excerpt = time_range_is_set(&request->options.time);
    return g_steal_pointer(&profile);
}

Profile *read_profile(const char *path, const ReadRequest *request, GError **error)
{
    return read_named(path, path, request, error);
}

static bool has_only_shares(const Profile *profile)
{
    for (EventId id = 0; id < profile->events->len; id++)
        if (profile_event(profile, id)->shares_only)
            return true;
    return false;
}

static bool add_up(Profile *sum, const Profile *more, GError **error)
{
    const Profile *uncounted = has_only_shares(sum) ? sum : has_only_shares(more) ? more : NULL;
    if (uncounted)
        return failure(error,
                       "%s: has percentages and no counts, so it cannot be added to another file",
                       uncounted->origin.name);
    profile_merge(sum, more);
    Origin *origin = &sum->origin;
    origin->duration += more->origin.duration;
    origin->interval = origin->interval && more->origin.interval
                           ? MAX(origin->interval, more->origin.interval)
                           : 0;
    return true;
}

Profile *read_profiles(const char *const *paths, size_t count, const ReadRequest *request,
                       Derivation derivation, GError **error)
{
    g_autoptr(Profile) sum = NULL;
    char **names = request->options.names;
    for (size_t i = 0; i < count; i++) {
        const char *name = names && *names ? *names++ : NULL;
        g_autoptr(Profile) more = read_named(paths[i], name ?: paths[i], request, error);
        if (!more)
            return NULL;
        if (!derivation.add(more, derivation.data, error))
            return NULL;
        if (!sum)
            sum = g_steal_pointer(&more);
        else if (!add_up(sum, more, error))
            return NULL;
    }
    if (count > 1) {
        sum->origin.name =
            string_pool_printf(sum->strings, "%s and %zu more", sum->origin.name, count - 1);
        sum->origin.run_output = NULL;
        sum->origin.is_excerpt = sum->origin.is_sum = true;
    }
    return g_steal_pointer(&sum);
}
