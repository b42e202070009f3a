#include "base/file_set.h"

#include "base/interner.h"

#include <pthread.h>
#include <sys/stat.h>

typedef struct {
    uint64_t device;
    uint64_t inode;
} Identity;

struct FileSet {
    pthread_mutex_t lock;
    Interner files;
    Readers readers;
};

FileSet *file_set_new(void)
{
    FileSet *set = g_atomic_rc_box_new(FileSet);
    pthread_mutex_init(&set->lock, NULL);
    interner_init(&set->files, sizeof(Identity), sizeof(Identity));
    set->readers = ANY_READERS;
    return set;
}

FileSet *file_set_ref(FileSet *set)
{
    return g_atomic_rc_box_acquire(set);
}

static void clear(void *data)
{
    FileSet *set = data;
    interner_clear(&set->files);
    pthread_mutex_destroy(&set->lock);
}

void file_set_unref(FileSet *set)
{
    if (set)
        g_atomic_rc_box_release_full(set, clear);
}

static void restrict_readers(Readers *readers, const struct stat *status)
{
    if (status->st_mode & S_IROTH || S_ISDIR(status->st_mode))
        return;
    bool has_group = status->st_mode & S_IRGRP &&
                     (readers->are_all || (readers->has_group && readers->group == status->st_gid));
    *readers = (Readers){.has_group = has_group, .group = status->st_gid};
}

static void add(FileSet *set, const struct stat *status)
{
    pthread_mutex_lock(&set->lock);
    restrict_readers(&set->readers, status);
    /* A spooled copy has no name, and its inode will soon be another file's. */
    if (status->st_nlink > 0)
        interner_add(&set->files, &(Identity){status->st_dev, status->st_ino}, sizeof(Identity));
    pthread_mutex_unlock(&set->lock);
}

void file_set_add(FileSet *set, int fd)
{
    struct stat status;
    if (set && fd >= 0 && fstat(fd, &status) == 0)
        add(set, &status);
}

void file_set_add_path(FileSet *set, const char *path)
{
    struct stat status;
    if (set && stat(path, &status) == 0)
        add(set, &status);
}

bool file_set_has(FileSet *set, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    pthread_mutex_lock(&set->lock);
    uint32_t id =
        interner_find(&set->files, &(Identity){status.st_dev, status.st_ino}, sizeof(Identity));
    pthread_mutex_unlock(&set->lock);
    return id != NOT_INTERNED;
}

Readers file_set_readers(FileSet *set)
{
    pthread_mutex_lock(&set->lock);
    Readers readers = set->readers;
    pthread_mutex_unlock(&set->lock);
    return readers;
}
