/* Throughput as people paste it: "tps =" lines, a table of variants, or figures under names. */
#pragma once

#include "runs/experiment.h"

/* Adds a run for each figure in the text. Fails if there is none. `name` is for messages. */
bool pasted_read(Experiment *experiment, const Output *output, const char *name, GError **error);

/* The same for the results in a text that is all of one variant. */
bool pasted_read_variant(Experiment *experiment, Variant *variant, const Output *output,
                         const char *name, GError **error);
