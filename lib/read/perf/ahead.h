/*
 * Counting ahead of the survey. Once a server is running, its recording is mostly nothing but
 * samples, and reading those twice would be a quarter of all the work. So threads count by the
 * history that is known so far, each until it meets anything new. What they count is used only if
 * the survey arrives where they began, and finds nothing later that would have changed it.
 */
#pragma once

#include "read/perf/preload.h"
#include "read/perf/skim.h"
#include "read/perf/processes/tasks.h"

typedef struct {
    uint64_t begin;  /* the first stretch starts before what it skims, with the file */
    Skimmed skimmed; /* up to the stretch's end */
    Profile *profile;
    uint64_t unreadable;
    GHashTable *met; /* the pids and tids of its samples */
    bool is_reached; /* by the survey */
} Stretch;

static inline uint64_t stretch_end(const Stretch *stretch)
{
    return stretch->skimmed.begin + stretch->skimmed.size;
}

/* Stretches in file order; none where this cannot be done. The survey has got to `surveyed`. */
GArray *count_ahead(Recording *recording, Tasks *tasks, const ReadRequest *request,
                    const Preload *preload, uint64_t surveyed);
