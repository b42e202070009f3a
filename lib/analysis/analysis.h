/* An open profile, with what is worked out about it when first asked for. */
#pragma once

#include "analysis/query.h"
#include "blame/blame.h"
#include "table/result.h"

typedef struct {
    Profile *profile;
    ImageStore *store;
    Diagnostics *diagnostics; /* the profile's, and those of the images opened so far */
    StringPool *strings;      /* for the values of keys */
    Images *images;
    Callers *callers;
    Blame *blame;
    unsigned jobs;
    Interner labels;         /* see analysis_label() */
    GHashTable *line_claims; /* these two are for line_row_label() */
    bool labels_revised;
    FileSet *inputs;   /* the request's */
    char *output_path; /* of the benchmark's output beside the one input, or NULL */
    Locks *locks;      /* see analysis_find_locks() */
} Analysis;

/*
 * Reads the inputs, keeping what `request` says. Several threads may each open their own with one
 * store; every later use of an analysis, its freeing included, needs the store's lock.
 */
Analysis *analysis_open(const char *const *paths, size_t count, const ReadRequest *request,
                        GError **error);
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)

/*
 * Where to remember a text that was made from `thing` and `detail`, for a purpose told by the
 * address `kind`. It holds NULL at first, and is valid until the next call.
 */
const char **analysis_label(Analysis *analysis, const void *kind, const void *thing,
                            uint64_t detail);

/* Sets `locks`, by the files that the query names. */
bool analysis_find_locks(Analysis *analysis, const Query *query, GError **error);

/* The warning about the unusable binary that has the most samples, or NULL if there is none. */
const char *analysis_missing_binary(Analysis *analysis);

/* The tables of hotlock-report or hotlock-annotate, with the analysis's diagnostics. */
Result *analysis_answer(Analysis *analysis, const Query *query, GError **error);
