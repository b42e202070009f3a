/* perf's build-id cache, which holds hard links to the files that it recorded, or else copies. */
#pragma once

#include "image/find/host_file.h"
#include "profile/profile.h"

/* To be freed. */
char *perf_cache_folder(void);

typedef struct {
    char *path;
    BuildId id; /* what the file had when perf cached it */
    HostFile file;
    HostFile entry; /* the directory that perf made for it */
} CachedFile;

/* The CachedFiles of all the builds that were once at a path. */
GArray *perf_cache_files(const char *recorded_path);
