/* What is behind the handles of hotlock.h. */
#pragma once

#include "analysis/analysis.h"
#include "base/output_file.h"
#include "diff/diff.h"
#include "hotlock.h"
#include "write/write.h"

struct hl_options {
    ReadOptions read;
    ImageSearch search;
    Query query;
    DiffOptions diff;
    Style style;
    Progress progress;
    bool keep_all;
    bool strict;
    bool verbose;
};

struct hl_profile {
    ImageStore *store;
    FileSet *inputs;
    Analysis *analysis;
};

/* Hands a failure over to the caller. Returns false. */
bool error_export(GError *failure, hl_error **error);

/* Takes `result`. `inputs` may be NULL. */
hl_result *result_export(Result *result, FileSet *inputs, bool verbose);
