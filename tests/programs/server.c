/*
 * Spends a fixed effort in WORKER for each line of its input, and answers with a line. Another
 * WORKER makes a build that differs only in that name, which no sample could tell from this one.
 *
 *   server [jit | move-all | move-head | move-middle | move-tail]
 *
 * "jit" runs a copy of the worker, named in a perf map. The others move pages of its code to
 * anonymous memory, as programs do to get huge pages.
 */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef WORKER
#define WORKER really_ran
#endif

enum { PAGE = 4096, ALL_ACCESS = PROT_READ | PROT_WRITE | PROT_EXEC };

extern char _init[], etext[];

__attribute__((noinline, aligned(PAGE))) void WORKER(long count)
{
    for (volatile long sum = 0; count--;)
        sum += count;
}

__attribute__((aligned(PAGE))) void next_page(void)
{
}

static char *page_of(const void *address)
{
    return (char *)((uintptr_t)address & -(uintptr_t)PAGE);
}

static char *copy_of(const char *start, size_t size)
{
    char *copy = mmap(NULL, size, ALL_ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memcpy(copy, start, size);
}

static void move(const char *part)
{
    char *start = page_of(strstr("all head", part) ? _init : (char *)WORKER);
    char *end = page_of(strstr("all tail", part) ? etext + PAGE - 1 : (char *)WORKER + PAGE);
    size_t size = (size_t)(end - start);
    if (mremap(copy_of(start, size), size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != start ||
        mprotect(start, size, PROT_READ | PROT_EXEC) != 0)
        abort();
}

static char *generate(void)
{
    char path[64], *code = copy_of((char *)WORKER, PAGE);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %x generated_worker\n", (unsigned long)code, PAGE);
    fclose(map);
    return code;
}

int main(int argc, char **argv)
{
    void (*work)(long) = WORKER;
    if (argc > 1 && strcmp(argv[1], "jit") == 0)
        work = (void (*)(long))generate();
    else if (argc > 1)
        move(argv[1] + strlen("move-"));
    setlinebuf(stdout);
    puts("ready");
    for (char line[64]; fgets(line, sizeof line, stdin); puts("done"))
        work(50000000);
}
