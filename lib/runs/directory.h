/* Finding runs on disk. */
#pragma once

#include "runs/experiment.h"

/* Adds variants as the command line gives them: FILE, DIRECTORY or NAME=either. */
bool experiment_add_variants(Experiment *experiment, const char *const *arguments, size_t count,
                             GError **error);

/* Whether hotlock-sweep wrote this directory. */
bool is_sweep(const char *path);

/* Adds all the variants of a sweep. */
bool sweep_read(Experiment *experiment, const char *path, GError **error);

/* Adds the runs in one variant's directory of a sweep. */
bool sweep_read_variant(Experiment *experiment, const char *sweep, const char *directory,
                        Variant *variant, GError **error);
