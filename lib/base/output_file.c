#include "base/output_file.h"

#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool system_failure(const OutputFile *output, GError **error)
{
    return failure(error, "%s: %s", output->name, g_strerror(errno));
}

static bool check_not_input(const OutputFile *output, GError **error)
{
    return !output->inputs || !file_set_has(output->inputs, output->name) ||
           failure(error, "%s: is an input, and will not be overwritten", output->name);
}

static char *hidden_name(const OutputFile *output)
{
    g_autofree char *folder = g_path_get_dirname(output->target);
    return g_strdup_printf("%s/.hotlock-%08x%08x", folder, g_random_int(), g_random_int());
}

/* Signals are blocked while a temporary name exists, so that none is left behind. */
static sigset_t hold_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

static int open_nameless(const OutputFile *output)
{
    g_autofree char *folder = g_path_get_dirname(output->target), *hidden = hidden_name(output);
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (fd >= 0 || errno != EOPNOTSUPP)
        return fd;
    sigset_t before = hold_signals();
    fd = open(hidden, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (fd >= 0)
        unlink(hidden);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return fd;
}

bool output_file_open(OutputFile *output, const char *path, FileSet *inputs, GError **error)
{
    *output = (OutputFile){.name = g_strdup(path), .inputs = inputs};
    if (!check_not_input(output, error))
        return false;
    struct stat status;
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode)) {
        g_autofree char *resolved = realpath(path, NULL);
        output->target = g_strdup(resolved ?: path);
    }
    int fd = output->target ? open_nameless(output) : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (fd >= 0 && (output->stream = fdopen(fd, "w")))
        return true;
    system_failure(output, error);
    file_close(&fd);
    return false;
}

/* The mode of the file that it replaces, or else the umask's, but no wider than the inputs'. */
static mode_t mode_for(const OutputFile *output, int fd)
{
    struct stat own, old;
    if (fstat(fd, &own) != 0)
        return S_IRUSR | S_IWUSR;
    mode_t mode = (stat(output->target, &old) == 0 ? old.st_mode : own.st_mode) & ACCESSPERMS;
    Readers readers = output->inputs ? file_set_readers(output->inputs) : ANY_READERS;
    if (readers.are_all)
        return mode;
    return mode & (S_IRWXU | (readers.has_group && readers.group == own.st_gid ? S_IRWXG : 0));
}

static bool link_to(int fd, const char *path)
{
    g_autofree char *nameless = g_strdup_printf("/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, nameless, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Some file systems, such as NFS, cannot give a name to a file that has none. */
static bool copy_to(int fd, const char *path, mode_t mode)
{
    auto_fd int copy = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    return copy >= 0 && lseek(fd, 0, SEEK_SET) == 0 && file_copy(fd, copy) && fsync(copy) == 0;
}

static bool give_name(const OutputFile *output, int fd)
{
    g_autofree char *hidden = hidden_name(output);
    mode_t mode = mode_for(output, fd);
    bool can_link = fchmod(fd, mode) == 0;
    if (fsync(fd) != 0)
        return false;
    if (can_link && link_to(fd, output->target))
        return true;
    /* Only a rename replaces a file in one step. */
    sigset_t before = hold_signals();
    bool is_named = ((can_link && link_to(fd, hidden)) || copy_to(fd, hidden, mode)) &&
                    rename(hidden, output->target) == 0;
    int cause = errno;
    if (!is_named)
        unlink(hidden);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return is_named;
}

bool output_file_commit(OutputFile *output, GError **error)
{
    if (!check_not_input(output, error))
        return false;
    return (fflush(output->stream) == 0 && !ferror(output->stream) &&
            (!output->target || give_name(output, fileno(output->stream))) &&
            fclose(g_steal_pointer(&output->stream)) == 0) ||
           system_failure(output, error);
}

void output_file_clear(OutputFile *output)
{
    if (output->stream)
        fclose(output->stream);
    g_free(output->name);
    g_free(output->target);
    *output = (OutputFile){0};
}
