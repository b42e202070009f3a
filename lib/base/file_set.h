/* A set of files, whatever names they go by. Any thread may add to it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Who may read something, besides its owner. */
typedef struct {
    bool are_all;
    bool has_group;
    gid_t group;
} Readers;

#define ANY_READERS ((Readers){.are_all = true})

typedef struct FileSet FileSet;

FileSet *file_set_new(void);
FileSet *file_set_ref(FileSet *set);
void file_set_unref(FileSet *set);

/* These do nothing if the set is NULL, or there is no such file. */
void file_set_add(FileSet *set, int fd);
void file_set_add_path(FileSet *set, const char *path);

bool file_set_has(FileSet *set, const char *path);

/* Those who may read every one of the files. */
Readers file_set_readers(FileSet *set);
