/* What is behind the handles of hotlock.h. */
#pragma once

#include "base/output_file.h"
#include "hotlock.h"
#include "view/diff/diff.h"
#include "write/write.h"

struct hl_options {
    ReadOptions read;
    ImageSearch search;
    View view;
    DiffOptions diff;
    Style style;
    Progress progress;
    bool keep_all;
    bool for_pack;
    bool strict;
    bool verbose;
    GHashTable *reading; /* by name, the values of the options that say how to read */
};

struct hl_profile {
    ImageStore *store;
    Profile *profile;
    GHashTable *reading; /* of the options that it was opened with */
    char **catalogues;   /* likewise */
};

struct hl_result {
    Result *result;
    FileSet *inputs;
    GPtrArray *warnings;
    GPtrArray *tables;
};

/* Fails if the options say to read otherwise than the profile was read. They may leave it unsaid.
 */
bool profile_suits(const hl_profile *profile, const hl_options *options, Keep needs,
                   GError **error);

/* The view that the options' format wants. */
View options_view(const hl_options *options);

/* All that reading needs, but for what to keep. */
ReadRequest options_request(const hl_options *options, ImageStore *store);

/* Fails if they are strict, and part of an input was lost. */
bool options_allow(const hl_options *options, const Diagnostics *diagnostics, GError **error);

/* Hands a failure over to the caller. Returns false. */
bool error_export(GError *failure, hl_error **error);

/* Takes `result`. `inputs` may be NULL. */
hl_result *result_export(Result *result, FileSet *inputs, bool verbose);
