/* Fetching files by build id from the servers in DEBUGINFOD_URLS. */
#pragma once

#include "profile/profile.h"

typedef struct Debuginfod Debuginfod;

/* NULL unless DEBUGINFOD_URLS is set. */
Debuginfod *debuginfod_open(void);
void debuginfod_close(Debuginfod *servers);

typedef struct {
    char *path;       /* of a local copy, or NULL */
    char *failure;    /* why there is none, and what to do; NULL if nobody was asked */
    bool is_declined; /* a server answered, which it mostly does to say that it has no such file */
} Fetched;

void fetched_clear(Fetched *fetched);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fetched, fetched_clear)

/* Notes that the copy is not the file that was asked for. */
void fetched_reject(Fetched *fetched);

/* `servers` may be NULL. */
Fetched debuginfod_fetch_binary(Debuginfod *servers, const BuildId *id);
Fetched debuginfod_fetch_debug_file(Debuginfod *servers, const BuildId *id);
Fetched debuginfod_fetch_source(Debuginfod *servers, const BuildId *id, const char *path);
