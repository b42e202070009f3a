/* The evidence for a stall's cause, in words. */
#pragma once

#include "analysis/analysis.h"

/* Where the cause is unknown, it says what would tell. NULL for what is no access. */
const char *cause_evidence(Analysis *analysis, const Cause *cause);
