/*
 * A run that is there twice would seem to be a repeat that agrees perfectly: a link to its file, a
 * pack under another name, or a second copy of its output.
 */
#pragma once

#include "compare/digest.h"

/* Takes them out of `profiled` too, which points to those of the runs' digests that are read. */
void leave_out_copies(Experiment *experiment, const Digest *by_run, GPtrArray *profiled);
