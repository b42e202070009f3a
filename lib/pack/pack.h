/* A pack is a profile, with all that its images said about it, in one SQLite file. */
#pragma once

#include "base/cursor.h"
#include "image/images.h"

#include <stdio.h>

/* From the first bytes of a file. */
bool pack_recognises(Cursor head);

typedef struct {
    Keep keep_for_locks; /* these two are as in a ReadRequest */
    Keep keep_for_causes;
    bool checks_all; /* it reads even what the profile does not need */
} PackRequest;

/* Fills in a new profile. Messages do not name the file. */
bool pack_read(int fd, uint64_t size, PackRequest request, Profile *profile, GError **error);

typedef struct {
    ModuleId module;
    uint64_t address; /* link-time */
} HotInstruction;

/* The rows of a plain SQL table, for people who open a pack themselves, have these cells. */
enum { FUNCTION_COLUMNS = 5 };
extern const char *const function_columns[FUNCTION_COLUMNS];

typedef struct {
    const Profile *profile; /* must keep everything */
    ImageStore *store;
    /* The pack gets the code of the functions that these were asked for, so analyse first. */
    Images *images;
    const Diagnostics *diagnostics; /* those that the images report to */
    const GArray *hot;              /* HotInstruction: those with samples or blame, in any order */
    const GPtrArray *functions;     /* the cells as text, row by row; empty where unknown */
    const char *run_output;         /* what to keep of the benchmark's output, or NULL */
    bool with_source;
} PackContents;

bool pack_write(const PackContents *contents, FILE *stream, uint64_t *size, GError **error);
