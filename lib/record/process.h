/* A running process, as /proc shows it: its mappings, and the binaries behind them. */
#pragma once

#include "image/images.h"

typedef struct {
    uint64_t start, end, offset;
    bool is_code, is_shared;
    const char *path;
} Region;

typedef struct {
    int pid;
    GArray *regions; /* empty if it is gone, or not this user's */
    char *program;   /* its path, as the regions have it; or NULL */
    StringPool *strings;
    ImageStore *store;
    GPtrArray *profiles, *views; /* what its binaries are opened through */
} Process;

void process_init(Process *process, int pid);
void process_clear(Process *process);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Process, process_clear)

static inline const Region *process_region(const Process *process, guint index)
{
    return &g_array_index(process->regions, Region, index);
}

/* The first code of the program, or of the C library; NULL if there is none. */
const Region *process_program_code(const Process *process);
const Region *process_libc_code(const Process *process);

typedef struct {
    Image *image;  /* NULL if it cannot be read */
    uint64_t bias; /* from its link-time addresses to the process's */
} Binary;

/* `code` may be NULL. */
Binary process_binary(Process *process, const Region *code);
