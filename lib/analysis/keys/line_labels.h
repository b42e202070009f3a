/* What source lines are called. */
#pragma once

#include "analysis/analysis.h"

/* "nbtsearch.c:690", or empty. It has directories where the image has two files of that name. */
const char *line_label(Analysis *analysis, Image *image, SourceLine line);

/*
 * The same for a row, where lines of several images meet, and files that text names. Those clash
 * without warning, so this may revise labels that it gave before.
 */
const char *line_row_label(Analysis *analysis, Image *image, SourceLine line);
