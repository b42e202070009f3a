/* Opening and reading files safely. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>
#include <unistd.h>

/* Declares a descriptor that is closed at the end of its scope: auto_fd int fd = ...; */
#define auto_fd __attribute__((cleanup(file_close)))

static inline void file_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/*
 * Opens a path that came from a profile, for reading. Anything but a regular file is refused
 * unopened, since opening a device or a FIFO can block or have effects. Returns -1 with a message
 * of the form "PATH: cause".
 */
int file_open_regular(const char *path, GError **error);

/* The contents of a regular file of at most `limit` bytes, with a NUL after them. */
char *file_read_regular(const char *path, size_t limit, size_t *size, GError **error);

/* The same for what is left of a stream. NULL with errno set, to EFBIG if it is over the limit. */
char *file_read_rest(int fd, size_t limit, size_t *size);

/* Reads `size` bytes, or fewer at the end of the file. Returns -1 with errno set. */
ssize_t file_read_at(int fd, void *buffer, size_t size, uint64_t offset);

/* Copies what is left to read of `from`. False with errno set. */
bool file_copy(int from, int to);

/* Copies the rest of a stream to an unlinked file in $TMPDIR, and returns that. */
int file_spool(int fd, const char *name, GError **error);
