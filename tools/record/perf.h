/*
 * A perf record that runs until it is told to stop. Its own command is cat, which it starts only
 * once it records: an echo shows that it is ready, and the end of cat's input ends it with a whole
 * file, even if this process is killed.
 */
#pragma once

#include "failure.h"

#include <sys/types.h>

typedef struct {
    pid_t pid; /* zero unless it runs */
    int input;
    int messages; /* a file with what it has said */
} Perf;

/* Fails with the command that installs it. */
bool perf_check(const char *program, GError **error);

/*
 * `words` is its command line up to the command. Unless `most_seconds` is zero, it ends by itself
 * after so long, even if this process is stopped. Fails with perf's own reason.
 */
bool perf_start(Perf *perf, const char *const *words, unsigned most_seconds, GError **error);

/* Whether it has ended by itself, as it does when all its processes have. */
bool perf_has_ended(const Perf *perf);

bool perf_stop(Perf *perf, GError **error);

/* Copies binaries to perf's cache, where they are found after a rebuild. `paths` has commas. */
void perf_cache(const char *program, const char *paths);
