#include "image/find/host_file.h"

#include "base/file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

static int64_t nanoseconds(struct statx_timestamp time)
{
    /* Some file systems can hold times that would overflow. */
    return CLAMP(time.tv_sec, 0, UINT32_MAX) * INT64_C(1000000000) + time.tv_nsec;
}

static HostFile describe(int folder, const char *path, int flags)
{
    struct statx status;
    if (statx(folder, path, flags, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return (HostFile){0};
    return (HostFile){
        .inode = status.stx_ino,
        .links = status.stx_nlink,
        .size = status.stx_size,
        .born_at = status.stx_mask & STATX_BTIME ? nanoseconds(status.stx_btime) : 0,
        .modified_at = nanoseconds(status.stx_mtime),
        .changed_at = nanoseconds(status.stx_ctime),
    };
}

HostFile host_file_of(int fd)
{
    HostFile file = describe(fd, "", AT_EMPTY_PATH);
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return file;
    file.is_on_overlay = system.f_type == OVERLAYFS_SUPER_MAGIC;
    /* These answer with the number that the kernel records. They write an int, not a long. */
    uint32_t generation[2] = {0};
    if (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
        (uint32_t)system.f_type == BTRFS_SUPER_MAGIC)
        ioctl(fd, FS_IOC_GETVERSION, generation);
    file.generation = generation[0];
    return file;
}

HostFile host_file_at(const char *path)
{
    auto_fd int fd = file_open_regular(path, NULL);
    return fd >= 0 ? host_file_of(fd) : describe(AT_FDCWD, path, 0);
}

bool host_file_is(const HostFile *file, uint64_t inode, uint32_t generation)
{
    /* overlayfs puts the number of a layer into the high bits. */
    return inode && file->inode && (uint32_t)file->inode == (uint32_t)inode &&
           (!generation || !file->generation || generation == file->generation);
}
