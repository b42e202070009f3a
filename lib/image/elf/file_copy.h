/*
 * A private copy of a file, read in blocks as they are needed. A mapping would be simpler, but
 * touching one after its file was truncated, as cp does, ends the process with SIGBUS.
 */
#pragma once

#include <stdint.h>

typedef struct FileCopy FileCopy;

/* The descriptor must stay open while there is more to read. NULL if there is no room. */
FileCopy *file_copy_new(int fd, uint64_t size);
void file_copy_free(FileCopy *copy);

/* NULL unless all the bytes can be read. They last as long as the copy. Any thread may ask. */
uint8_t *file_copy_bytes(FileCopy *copy, uint64_t offset, uint64_t size);
