#include "base/table_memory.h"

#include "base/pages.h"

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64 };

/* Huge pages save a fault for every 4 KiB and most TLB misses, which cost most in a guest. */
void *table_memory_new(size_t size)
{
    void *memory = NULL;
    if (posix_memalign(&memory, CACHE_LINE, size) != 0)
        return g_malloc(size);
    size_t before = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= before + HUGE_PAGE)
        madvise((char *)memory + before, (size - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

/*
 * Not calloc: a table is read before it is written, so each page would fault twice, and the second
 * time interrupt every other thread to flush its TLB.
 */
void *table_memory_new0(size_t size)
{
    return memset(table_memory_new(size), 0, size);
}
