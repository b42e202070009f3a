/*
 * Loading symbols on another thread while a recording is read. The header lists the build ids of
 * the files that have samples, and the store keeps what is loaded from them.
 */
#pragma once

#include "read/perf/format/recording.h"

typedef struct Preload Preload;

Preload *preload_start(const Recording *recording, const ReadRequest *request);

/* Waits only for the file that is being loaded, and frees `preload`, which may be NULL. */
void preload_stop(Preload *preload);
