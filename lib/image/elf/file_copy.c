#include "image/elf/file_copy.h"

#include "base/file.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { BLOCK_SIZE = 4 << 10 };

struct FileCopy {
    int fd;
    uint64_t size;
    uint8_t *bytes;       /* room for the whole file, which costs nothing until it is filled */
    atomic_bool *is_read; /* for each block */
    pthread_mutex_t lock;
};

FileCopy *file_copy_new(int fd, uint64_t size)
{
    void *bytes = size > SIZE_MAX ? MAP_FAILED
                                  : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    /* Few blocks are read, and each would claim a whole huge page. */
    madvise(bytes, size, MADV_NOHUGEPAGE);
    FileCopy *copy = g_new(FileCopy, 1);
    *copy = (FileCopy){fd, size, bytes, g_new0(atomic_bool, size / BLOCK_SIZE + 1),
                       PTHREAD_MUTEX_INITIALIZER};
    return copy;
}

void file_copy_free(FileCopy *copy)
{
    if (!copy)
        return;
    munmap(copy->bytes, copy->size);
    g_free(copy->is_read);
    g_free(copy);
}

/* Reads the missing blocks from `first` on, up to `last` or to one that is there. */
static bool read_blocks(FileCopy *copy, uint64_t first, uint64_t last)
{
    pthread_mutex_lock(&copy->lock);
    uint64_t end = first;
    while (end <= last && !copy->is_read[end])
        end++;
    uint64_t offset = first * BLOCK_SIZE, size = MIN(end * BLOCK_SIZE, copy->size) - offset;
#ifdef MADV_POPULATE_WRITE
    madvise(copy->bytes + offset, size,
            MADV_POPULATE_WRITE); /* quicker than a fault for each page */
#endif
    bool is_whole = file_read_at(copy->fd, copy->bytes + offset, size, offset) == (ssize_t)size;
    for (uint64_t block = first; is_whole && block < end; block++)
        copy->is_read[block] = true;
    pthread_mutex_unlock(&copy->lock);
    return is_whole;
}

uint8_t *file_copy_bytes(FileCopy *copy, uint64_t offset, uint64_t size)
{
    if (size > copy->size || offset > copy->size - size)
        return NULL;
    uint64_t last = (offset + size - 1) / BLOCK_SIZE;
    for (uint64_t block = offset / BLOCK_SIZE; size && block <= last; block++)
        if (!copy->is_read[block] && !read_blocks(copy, block, last))
            return NULL;
    return copy->bytes + offset;
}
