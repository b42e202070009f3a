/*
 * A fault for every 4 KiB is a fifth of a short run. So the heaps' addresses are reserved at once
 * and marked for huge pages. Wherever a step fails, malloc works as usual.
 */
#include "heap.h"

#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __GLIBC__

enum {
    RESERVED = 256 << 20,
    LARGEST_ON_HEAP = 32 << 20,
    USUAL_STEP = 128 << 10,
    THREAD_HEAP = 64 << 20, /* the size of one, and its alignment */
};

static void reserve_main_heap(void)
{
    uintptr_t start = (uintptr_t)sbrk(0) & -(uintptr_t)getpagesize();
    void *volatile more_than_is_left = malloc(2 * USUAL_STEP);
    madvise((void *)start, (uintptr_t)sbrk(0) - start, MADV_HUGEPAGE);
    free(more_than_is_left);
}

/* The threads that come later inherit this one's heap. */
static void *reserve_thread_heap(void *nothing)
{
    void *volatile first = malloc(1);
    madvise((void *)((uintptr_t)first & -(uintptr_t)THREAD_HEAP), THREAD_HEAP, MADV_HUGEPAGE);
    free(first);
    return nothing;
}

/* Two heaps, since a guest can take milliseconds to get a huge page, under malloc's lock. */
void heap_use_huge_pages(void)
{
    mallopt(M_ARENA_MAX, 2);
    mallopt(M_MMAP_THRESHOLD, LARGEST_ON_HEAP);
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVED);
    mallopt(M_TOP_PAD, RESERVED);
    reserve_main_heap();
    pthread_t thread;
    if (pthread_create(&thread, NULL, reserve_thread_heap, NULL) == 0)
        pthread_join(thread, NULL);
    mallopt(M_TOP_PAD, USUAL_STEP);
}

void heap_release(void)
{
    malloc_trim(0);
}

#else

void heap_release(void)
{
}

void heap_use_huge_pages(void)
{
}

#endif
