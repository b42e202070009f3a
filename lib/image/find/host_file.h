/* What this machine's file system says of a file: which one it is, and when it changed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Times are in nanoseconds since the epoch. All is zero if there is no such file. */
typedef struct {
    uint64_t inode;
    uint32_t generation; /* differs between files that had one inode in turn; zero if unknown */
    uint32_t links;
    uint64_t size;
    int64_t born_at;     /* zero if unknown */
    int64_t modified_at; /* its contents; but this can be set to anything, as cp -p does */
    int64_t changed_at;  /* its contents, mode, owner or links; this cannot be set */
    bool is_on_overlay;  /* overlayfs, where stat and the recording may give different inodes */
} HostFile;

HostFile host_file_at(const char *path);
HostFile host_file_of(int fd);

/* Whether it has a recorded inode. A generation of zero matches any. */
bool host_file_is(const HostFile *file, uint64_t inode, uint32_t generation);
