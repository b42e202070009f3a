/* The files of one run have one stem: run.data, run.data.hotlock, and its output, run.txt. */
#pragma once

#include "runs/figures.h"

/* The names in a directory but the hidden ones, in the order that people number them. */
GPtrArray *directory_names(const char *path, GError **error);

/* Zero unless the name ends as those of profiles do. Of a run's files, the highest is read. */
unsigned extension_rank(const char *name);

/* A path without its extension, and without any that only says what a profile was made from. */
char *run_stem(const char *path);

/* The path of the text beside a profile, to be freed; NULL if there is no such file. */
char *run_output_path(const char *profile_path);

/* The figures that hold for a profile. `output_path` is that of the text beside it, or NULL. */
RunFigures profile_figures(const Profile *profile, const char *output_path,
                           const ScorePatterns *patterns);
