/* The experiment that a command line names: several variants, or one sweep or mail. */
#pragma once

#include "runs/experiment.h"

/*
 * Fills an empty experiment, but reads no profile. A mail may have both throughput and profiles,
 * of which `prefers_profiles` picks the latter.
 */
bool experiment_read(Experiment *experiment, const char *const *arguments, size_t count,
                     bool prefers_profiles, GError **error);
