/* Telling a reader where a sample's registers keep the address that it was working on. */
#pragma once

#include "blame/blame.h"
#include "locks/lock_code.h"

/* The catalogue must outlast it. */
CodeOracle lock_oracle(const Catalogue *catalogue);

/* The rule for samples at `sampled`, in the function of `code`, that have these suspects. */
AccessRule access_rule(const LockCode *code, const Instruction *sampled, Suspects suspects,
                       bool is_exact);
