/*
 * Whether the file that is now at a recorded path is the one that was mapped.
 *
 * Without a build id nothing else says so. And a build id in the header is no proof either: perf
 * reads it when the recording ends, from whatever is at the path by then.
 */
#pragma once

#include "read/perf/processes/mappings.h"

typedef struct FileChecker FileChecker;

/* `span` is that of the recording's records. */
FileChecker *file_checker_new(const Recording *recording, TimeSpan span);
void file_checker_free(FileChecker *checker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileChecker, file_checker_free)

/* Sets the check of a mapping that was made at `time`. The latest must come first. */
void file_checker_check(FileChecker *checker, Mapping *mapping, uint64_t time);
