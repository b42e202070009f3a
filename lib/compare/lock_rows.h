/* Which lock of one run is which of another, where they have no name to go by. */
#pragma once

#include "compare/inputs.h"

/* Gives the locks that correspond one label, in the tallies of all runs. */
void match_locks(const Inputs *inputs);
