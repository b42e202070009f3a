/* Writing a profile, with all that its images said about it, as a pack. */
#pragma once

#include "analysis/analysis.h"
#include "read/pack/schema.h"
#include "runs/outcomes.h"
#include "table/table.h"

#include <stdio.h>

/* The profile must keep everything. The rows last no longer than the analysis. */
bool pack_gather(Analysis *analysis, bool with_source, const ScorePatterns *patterns,
                 PackRows *pack, GError **error);

/* `functions` becomes a plain SQL table, for people who open the pack themselves. */
bool pack_write(PackRows *pack, const Table *functions, FILE *stream, uint64_t *size,
                GError **error);
