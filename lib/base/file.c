#include "base/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { COPY_SIZE = 1 << 20 };

static bool system_failure(const char *name, GError **error)
{
    return failure(error, "%s: %s", name, g_strerror(errno));
}

static bool is_regular(const char *path, int stat_result, const struct stat *status, GError **error)
{
    if (stat_result != 0)
        return system_failure(path, error);
    return S_ISREG(status->st_mode) || failure(error, "%s: not a regular file", path);
}

int file_open_regular(const char *path, GError **error)
{
    struct stat status;
    if (!is_regular(path, stat(path, &status), &status, error))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        system_failure(path, error);
    else if (!is_regular(path, fstat(fd, &status), &status, error))
        file_close(&fd);
    return fd;
}

char *file_read_rest(int fd, size_t limit, size_t *size)
{
    /* Files in /proc claim to be empty, so the size is only known at the end. */
    GString *contents = g_string_new(NULL);
    char block[1 << 16];
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) != 0;) {
        if (got < 0 || (size_t)got > limit - contents->len) {
            errno = got < 0 ? errno : EFBIG;
            return g_string_free(contents, TRUE);
        }
        g_string_append_len(contents, block, got);
    }
    if (size)
        *size = contents->len;
    return g_string_free(contents, FALSE);
}

char *file_read_regular(const char *path, size_t limit, size_t *size, GError **error)
{
    auto_fd int fd = file_open_regular(path, error);
    if (fd < 0)
        return NULL;
    char *contents = file_read_rest(fd, limit, size);
    if (!contents && errno == EFBIG)
        failure(error, "%s: larger than the limit of %zu bytes", path, limit);
    else if (!contents)
        system_failure(path, error);
    return contents;
}

ssize_t file_read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(fd, (char *)buffer + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        done += (size_t)got;
    }
    return (ssize_t)done;
}

static bool write_all(int fd, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t done = TEMP_FAILURE_RETRY(write(fd, bytes, size));
        if (done < 0)
            return false;
        bytes += done;
        size -= (size_t)done;
    }
    return true;
}

static bool spool_failure(const char *name, GError **error)
{
    return failure(error, "%s: cannot keep a copy in %s: %s; set TMPDIR to a place with room", name,
                   g_get_tmp_dir(), g_strerror(errno));
}

bool file_copy(int from, int to)
{
    /* A larger pipe means fewer switches between the writer and us; other files refuse. */
    fcntl(from, F_SETPIPE_SZ, COPY_SIZE);
    g_autofree char *block = g_malloc(COPY_SIZE);
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(from, block, COPY_SIZE))) != 0;)
        if (got < 0 || !write_all(to, block, (size_t)got))
            return false;
    return true;
}

int file_spool(int fd, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "hotlock-XXXXXX", NULL);
    int spool = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (spool < 0) {
        spool_failure(name, error);
        return -1;
    }
    unlink(path);
    if (!file_copy(fd, spool)) {
        spool_failure(name, error);
        file_close(&spool);
    }
    return spool;
}
